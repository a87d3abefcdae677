"""Trees compare only if they were made alike: heads differ between parsers and schemes, whatever the words."""

from collections.abc import Sequence

import numpy as np

from featurefn.errors import InputError
from featurefn.nbest import NBest
from featurefn.symbols import Vocabulary, by_frequency
from featurefn.text import Parser
from featurefn.trees import Trees
from featurefn.trees.coverage import SchemeError, check_scheme

_SAMPLE = 30  # sentences
_FEWEST = 200  # words of a reference that show its scheme's usual labels


def _are_the_parsers(batch: NBest, parser: Parser) -> bool:
    """Whether the parser gives most of the first sentences the trees that they came with."""
    sample = batch.take(np.flatnonzero(batch.given.tree & (batch.words.lengths > 0))[:_SAMPLE])
    assert sample.translations.trees is not None
    pairs = zip(sample.translations.trees.split(1), parser.parse_lines(sample.strings).split(1), strict=True)
    return sum(np.array_equal(own.projective().heads, new.projective().heads) for own, new in pairs) >= 0.9 * len(
        sample
    )


def check_tree_sources(candidates: Sequence[NBest], parser: Parser | None) -> None:
    """Refuses candidates of which some came with a tree and others got the parser's."""
    with_own = [batch for batch in candidates if (batch.given.tree & (batch.words.lengths > 0)).any()]
    parsed = [batch for batch in candidates if (~batch.given.tree & (batch.words.lengths > 0)).any()]
    if not (parser and parsed):
        return
    for batch in {batch.origin: batch for batch in reversed(with_own)}.values():
        if not _are_the_parsers(batch, parser):
            line = parsed[0].lines[(~parsed[0].given.tree & (parsed[0].words.lengths > 0)).argmax()]
            finding = f"has trees of its own, while {parsed[0].origin.path}:{line} gets the parser's"
            remedy = "a tree metric compares only trees from one source, so give all candidates without theirs"
            raise InputError(f"{finding}; {remedy}", batch.origin.path)


def check_tree_scheme(candidates: Trees, name: str, references: Trees, reference_name: str) -> None:
    """Raises `SchemeError` if each side has many labels that the other lacks."""
    if min(len(candidates.words), len(references.words)) < _FEWEST:
        return
    labels = [Vocabulary(["", *by_frequency(trees.symbols, trees.labels)]) for trees in (candidates, references)]
    try:
        check_scheme(name, references, labels=labels[0])
    except SchemeError:
        check_scheme(f"{reference_name}, against {name},", candidates, labels=labels[1])

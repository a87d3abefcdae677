"""Reading trees and plain text."""

from collections.abc import Iterator, Sequence

import numpy as np

from cython_ext.scan.nested import scan_nested
from cython_ext.scan.tokens import Interner, scan_text
from featurefn.io.escaping import unescaping
from featurefn.io.files import Block, PathLike, TextFile, as_paths
from featurefn.io.formats import TEXT_FORMATS, TREE_FORMATS, detect_format
from featurefn.symbols import Symbols
from featurefn.trees.columns import Sentences, Trees
from featurefn.trees.conll import scan_conll_blocks
from featurefn.trees.limits import check_limits


def word_interner(symbols: Symbols, format: str) -> Interner:
    """Entities stand for characters only in Moses's formats."""
    return Interner(unescaping(symbols.add) if format in ("xml", "brackets", "nbest", "moses") else symbols.add)


def scan_nested_trees(block: Block, symbols: Symbols, interner: Interner, format: str = "brackets") -> Trees:
    with block.located():
        return Trees(symbols=symbols, **scan_nested(block.data, interner, format == "xml"))


def scan_words(block: Block, symbols: Symbols, interner: Interner) -> Sentences:
    with block.located():
        return Sentences(symbols=symbols, **scan_text(block.data, interner))


def _with_morphology(trees: Trees) -> Trees:
    unset = np.zeros_like(trees.words)
    return trees.unchecked(lemmas=unset, feats=unset, upos=unset)


def _scan_trees(
    file: TextFile, format: str, symbols: Symbols, morphology: bool, for_insertion: bool
) -> Iterator[Trees]:
    if format == "conll":
        for found in scan_conll_blocks(file, symbols, morphology):
            found.require_heads()
            check_limits(found.trees, found.block, found.lines, for_insertion)
            yield found.trees
        return
    interner = word_interner(symbols, format)
    for block in file.blocks():
        trees = scan_nested_trees(block, symbols, interner, format)
        check_limits(trees, block, for_insertion=for_insertion)
        yield _with_morphology(trees) if morphology else trees


def stream_trees(
    path: PathLike,
    format: str | None = None,
    *,
    symbols: Symbols | None = None,
    morphology: bool = False,
    for_insertion: bool = False,
    by_line: bool = False,
) -> Iterator[Trees]:
    """The trees of a file in batches, which share their symbols.

    `format` is "conll" (-U or -X), "xml" or "brackets"; by default the content tells. With `morphology`, the `lemmas`,
    `feats` and `upos` columns are filled too. `for_insertion` refuses trees past the insertion model's limit. With
    `by_line`, each tree comes as soon as it is whole, and before more is read.
    """
    file = TextFile(path, by_line)
    return _scan_trees(file, detect_format(file, format, TREE_FORMATS), symbols or Symbols(), morphology, for_insertion)


def read_trees(
    paths: PathLike | Sequence[PathLike],
    format: str | None = None,
    *,
    symbols: Symbols | None = None,
    morphology: bool = False,
    for_insertion: bool = False,
) -> Trees:
    """All the trees of one or more files. The options are those of `stream_trees`."""
    symbols = symbols or Symbols()
    parts = [
        trees
        for path in as_paths(paths)
        for trees in stream_trees(path, format, symbols=symbols, morphology=morphology, for_insertion=for_insertion)
    ]
    return Trees.join(parts or [parse_brackets("", symbols)])


def _scan_text(file: TextFile, format: str, symbols: Symbols) -> Iterator[Sentences]:
    if format in TEXT_FORMATS:
        interner = word_interner(symbols, format)
        return (scan_words(block, symbols, interner) for block in file.blocks())
    if format == "conll":
        blocks = scan_conll_blocks(file, symbols, morphology=True)
        return (found.trees if found.is_parsed.all() else found.trees.plain for found in blocks)
    return _scan_trees(file, format, symbols, morphology=True, for_insertion=False)


def read_text(paths: PathLike | Sequence[PathLike], format: str | None = None) -> Sentences:
    """The sentences of some files of tokenised text or trees: `Trees`, with morphology, if all have trees."""
    symbols = Symbols()
    parts: list[Sentences] = []
    for file in map(TextFile, as_paths(paths)):
        parts += _scan_text(file, detect_format(file, format, (*TREE_FORMATS, *TEXT_FORMATS)), symbols)
    if trees := [part for part in parts if isinstance(part, Trees)]:
        parts = [Trees.join(trees)] if len(trees) == len(parts) else [part.plain for part in parts]
    return Sentences.join(parts or [Sentences.from_tokens([])])


def parse_brackets(text: str, symbols: Symbols | None = None) -> Trees:
    """The trees of a string, one per line: `[sent [root [subj [NN owls]] [VB hoot]]]`."""
    symbols = symbols or Symbols()
    return scan_nested_trees(Block("<string>", 1, text.encode()), symbols, word_interner(symbols, "brackets"))

"""Writing trees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
lazy from sacremoses import MosesDetokenizer, MosesDetruecaser

from cython_ext.trees.spelling import nesting
from featurefn.arrays import Array
from featurefn.io.escaping import escape
from featurefn.trees.columns import Sentences, Trees

NO_WORDS = "# no words"  # stands for an empty sentence, which CoNLL has no way to write


def _bracket_pieces(strings: Sequence[str]) -> Array:
    # Moses's models know tags such as '' unescaped, so in a label only what would break the format is escaped.
    pieces = [(f" [{escape(s) if set(s) & set('[]|& ') else s}", f" {escape(s)}") for s in strings]
    return np.array(pieces, object).reshape(-1, 2)


def _xml_pieces(strings: Sequence[str]) -> Array:
    return np.array([(f'<tree label="{word}">', word) for word in map(escape, strings)], object).reshape(-1, 2)


def _nested(trees: Trees, pieces: Callable[[Sequence[str]], Array], close: str) -> Iterator[str]:
    ids = nesting(trees.projective())
    marks = np.array([close, pieces(["Q"])[0, 0], "\n"], object)
    spelled = np.where(
        ids < len(marks), marks.take(ids, mode="clip"), trees.symbols.map(pieces).take(ids - len(marks), mode="clip")
    )
    return (line.lstrip(" ") for line in "".join(spelled.tolist()).split("\n")[:-1])


def to_brackets(trees: Trees) -> Iterator[str]:
    """Each tree, made projective, in the style of Moses's decoder. Several pieces are glued under `Q`."""
    return _nested(trees, _bracket_pieces, "]")


def to_xml(trees: Trees) -> Iterator[str]:
    """Each tree, made projective, as Moses XML."""
    return _nested(trees, _xml_pieces, "</tree>")


def _fields(strings: Sequence[str]) -> Array:
    return np.array([string or "_" for string in strings], object)


def to_conllu(trees: Trees) -> Iterator[str]:
    """Each tree's lines, which a blank line must follow. They are CoNLL-X too. Tags go in XPOS."""
    names, blank = trees.symbols.map(_fields), np.zeros_like(trees.words)
    columns = trees.words, trees.lemmas, trees.upos, trees.tags, trees.feats
    fields = [names[blank if column is None else column].tolist() for column in columns]
    numbers = np.arange(1, len(blank) + 1) - trees.offsets[trees.owners]
    labels = np.where(trees.labels, names[trees.labels], np.where(trees.heads < 0, "root", "dep"))
    rows = zip(numbers.tolist(), *fields, (trees.heads + 1).tolist(), labels.tolist(), strict=True)
    lines = list(map("%d\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t_\t_\n".__mod__, rows))
    return ("".join(lines[first:end]) or f"{NO_WORDS}\n" for first, end in pairwise(trees.offsets.tolist()))


WRITERS = {"conllu": to_conllu, "conllx": to_conllu, "xml": to_xml, "brackets": to_brackets}


@dataclass(frozen=True)
class Writer:
    """Spells sentences in one of `WRITERS`, or as "text"."""

    to: str
    detokenize: str | None = None  # the language, for text
    detruecase: bool = False

    @cached_property
    def _steps(self) -> list[Callable[[list[str]], list[str]]]:
        if not (self.detokenize or self.detruecase):
            return []
        caser, joiner = MosesDetruecaser(), MosesDetokenizer(self.detokenize)
        return [lambda words: caser.detruecase(" ".join(words))] * self.detruecase + [
            lambda words: [joiner.detokenize(words, unescape=False)]
        ] * bool(self.detokenize)

    def __call__(self, text: Sentences) -> Iterator[str]:
        if self.to != "text":
            assert isinstance(text, Trees)
            return WRITERS[self.to](text)
        sentences = text.tokens()
        for step in self._steps:
            sentences = map(step, sentences)
        return map(" ".join, sentences)

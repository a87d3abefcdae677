"""The one structure that holds candidate translations, whatever they were read from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.scan.tokens import Interner
from featurefn.arrays import Array, Doubles, Flags, Ints
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.features.sparse import Sparse
from featurefn.io.files import Block
from featurefn.symbols import Symbols
from featurefn.trees import Sentences, Trees
from featurefn.trees.readers import scan_words

SCORE = "Score0"  # the feature that holds the total of a system other than Moses


@dataclass(frozen=True)
class Origin:
    """What candidates were read from."""

    path: str
    format: str
    is_text: bool  # they are strings, as a person or a neural system writes them; if not, they are tokens
    is_escaped: bool  # their strings spell words as Moses does


class Scores(NamedTuple):
    layout: dict[str, int]  # the name and width of each dense feature, in column order
    dense: Doubles
    sparse: Sparse
    names: Symbols  # of features; shared by a list's batches
    totals: Doubles  # the system's own

    @classmethod
    def none(cls, n: int) -> Self:
        return cls({}, np.empty((n, 0)), Sparse.none(n), Symbols(), np.full(n, np.nan))

    def take(self, rows: Array) -> Self:
        return self._replace(dense=self.dense[rows], sparse=self.sparse.take(rows), totals=self.totals[rows])


class Given(NamedTuple):
    """For each candidate, what its line holds."""

    tree: Flags
    links: Flags
    start: Flags  # its tree has <s>

    @classmethod
    def trees(cls, has_tree: Flags) -> Self:
        return cls(has_tree, np.zeros_like(has_tree), np.zeros_like(has_tree))


class Fields(NamedTuple):
    """A line of a Moses list, before and after its total."""

    head: bytes
    tail: bytes


@dataclass(frozen=True)
class NBest:
    """The candidates of some consecutive sentences, in their file's order. A file of text or trees has one each."""

    origin: Origin
    lines: Ints  # of the file
    words: Sentences  # as the file divides them
    spell: Callable[[Array], list[str]]  # the original strings of some rows
    translations: Translations  # what features score: the file's words, trees and links, or a parser's
    given: Given
    scores: Scores
    systems: Ints  # which system each is from; a list has one
    fields: Callable[[Array], Iterable[Fields]] | None = None  # of some rows of a list, to write them again
    parses: Mapping[str, Translations] = field(default_factory=dict)  # by parser

    @classmethod
    def one_each(
        cls,
        origin: Origin,
        first: int,
        lines: Array,
        words: Sentences,
        spell: Callable[[Array], list[str]],
        trees: Trees | None = None,
    ) -> Self:
        """A candidate with no scores for each sentence from number `first` on."""
        n = len(words)
        translations = Translations(words, np.arange(first, first + n, dtype=np.int32), trees)
        given = Given.trees(np.full(n, trees is not None))
        return cls(origin, lines.astype(np.int32), words, spell, translations, given, Scores.none(n), np.zeros(n, "i4"))

    @classmethod
    def of_trees(cls, origin: Origin, first: int, lines: Array, trees: Trees) -> Self:
        """As `one_each`, for trees that are known by their tokens alone."""

        def spell(rows: Array) -> list[str]:
            return list(map(" ".join, trees.take(rows).tokens()))

        return cls.one_each(origin, first, lines, trees.plain, spell, trees)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def offsets(self) -> Ints:
        """Cut the candidates into sentences."""
        return np.flatnonzero(np.diff(self.translations.sentences, prepend=-1, append=-1)).astype(np.int32)

    @property
    def strings(self) -> list[str]:
        return self.spell(np.arange(len(self)))

    @property
    def surface(self) -> Sentences:
        """The strings, divided only at spaces."""
        if self.origin.is_text and not self.origin.is_escaped:
            return self.words
        return self.divided(self.strings)

    def divided(self, strings: Sequence[str]) -> Sentences:
        """Other spellings of the candidates, divided at spaces."""
        symbols = self.words.symbols
        return scan_words(block_of(self.origin.path, strings, self.lines), symbols, Interner(symbols.add))

    def take(self, chosen: ArrayLike) -> Self:
        """Some candidates, which then hold on to nothing of the others."""
        rows = np.asarray(chosen, np.intp)
        return replace(
            self,
            lines=self.lines[rows],
            words=self.words.take(rows),
            spell=speller(self.spell(rows)),
            translations=self.translations.take(rows),
            given=Given(*(flags[rows] for flags in self.given)),
            scores=self.scores.take(rows),
            systems=self.systems[rows],
            fields=None,
            parses={name: parsed.take(rows) for name, parsed in self.parses.items()},
        )

    def firsts(self) -> Self:
        """Each sentence's first candidate."""
        offsets = self.offsets
        return self if len(offsets) == len(self) + 1 else self.take(offsets[:-1])

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.origin.path, int(self.lines[row]))

    def refuse(self, faulty: Flags, message: str) -> None:
        if faulty.any():
            raise self.error(int(faulty.argmax()), message)


def speller(strings: Sequence[str]) -> Callable[[Array], list[str]]:
    return lambda rows: [strings[row] for row in rows.tolist()]


@dataclass(frozen=True)
class _Gathered(Block):
    lines: Sequence[int] | Ints = ()

    def error(self, line: int, message: str) -> InputError:
        return InputError(message, self.path, int(self.lines[line]))


def block_of(path: str, strings: Iterable[str], lines: Sequence[int] | Ints) -> Block:
    """For a scanner: strings from these lines of a file, each on a line of its own."""
    data = "".join(string.replace("\n", " ").replace("\r", " ") + "\n" for string in strings).encode()
    return _Gathered(path, 0, data, lines=lines)

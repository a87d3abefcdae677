"""Numbering strings."""

import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from featurefn.arrays import Array, Ints

_ADDING = threading.Lock()


class Symbols:
    """The words, tags and labels of a corpus, unescaped and numbered as they are met. Id 0 is ""."""

    def __init__(self) -> None:
        self.strings = [""]
        self._ids = {"": 0}
        self._columns: dict[Callable[[Sequence[str]], Array], Array] = {}

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, index: int) -> str:
        return self.strings[index]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_columns": {}}

    def add(self, string: str) -> int:
        if (index := self._ids.get(string)) is None:
            with _ADDING:
                if string not in self._ids:
                    self.strings.append(string)
                index = self._ids.setdefault(string, len(self.strings) - 1)
        return index

    def find(self, string: str) -> int:
        """Its id, or -1."""
        return self._ids.get(string, -1)

    def add_all(self, strings: Iterable[str]) -> Ints:
        return np.fromiter(map(self.add, strings), np.int32)

    def map(self, function: Callable[[Sequence[str]], Array]) -> Array:
        """`function(strings)`, to be indexed by a column of ids. It sees each string once, however many
        batches share these symbols."""
        known = self._columns.get(function)
        if known is None:
            known = self._columns[function] = function(self.strings[:])
        elif len(known) < len(self.strings):
            known = self._columns[function] = np.concatenate([known, function(self.strings[len(known) :])])
        return known


def composed(string: str) -> str:
    """With each letter and its accents as one character, where Unicode has one (NFC)."""
    return unicodedata.normalize("NFC", string)


def _are_composed(strings: Iterable[str]) -> bool:
    return unicodedata.is_normalized("NFC", "\n".join(strings))


class Vocabulary:
    """A model's fixed list of strings. Id 0 stands for all others; a repeated string takes its last id.

    A string that is not listed finds an entry that differs only in how its letters are composed.
    """

    def __init__(self, strings: Iterable[str]) -> None:
        self.strings = list(strings)
        self.ids = dict(zip(self.strings, range(len(self.strings)), strict=True))

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, string: str) -> int:
        return self.ids.get(string, 0)

    @cached_property
    def _composed_ids(self) -> dict[str, int]:
        if _are_composed(self.strings):
            return self.ids
        return {composed(string): index for string, index in self.ids.items()} | self.ids

    def lookup(self, strings: Sequence[str]) -> Ints:
        ids = np.fromiter(map(self.ids.get, strings, repeat(0)), np.int32, len(strings))
        joined = "\n".join(strings)
        if not (joined.isascii() or (_are_composed([joined]) and self._composed_ids is self.ids)):
            for row in np.flatnonzero(ids == 0).tolist():
                ids[row] = self._composed_ids.get(composed(strings[row]), 0)
        return ids


def merge_spellings(symbols: Symbols, column: Ints) -> Ints:
    """Strings that differ only in how their letters are composed get the id of the first of them."""
    if _are_composed(symbols.strings):
        return column
    firsts: dict[str, int] = {}
    ids = [firsts.setdefault(composed(string), index) for index, string in enumerate(symbols.strings)]
    return np.array(ids, np.int32)[column]


def by_frequency(symbols: Symbols, column: Ints, at_least: int = 1) -> list[str]:
    """The strings of a column, commonest first; ties keep the order of first appearance."""
    ids, first, counts = np.unique(merge_spellings(symbols, column), return_index=True, return_counts=True)
    order = np.lexsort((first, -counts))
    return [symbols[index] for index in ids[order[counts[order] >= at_least]].tolist() if index]

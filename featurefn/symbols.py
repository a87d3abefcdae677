"""Numbering strings."""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from featurefn.arrays import Array, Ints
from featurefn.io.escaping import unescape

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

    def add_escaped(self, string: str) -> int:
        return self.add(unescape(string))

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


class Vocabulary:
    """A model's fixed list of strings. Id 0 stands for all others; a repeated string takes its last id."""

    def __init__(self, strings: Iterable[str]) -> None:
        self.strings = list(strings)
        self.ids = dict(zip(self.strings, range(len(self.strings)), strict=True))

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, string: str) -> int:
        return self.ids.get(string, 0)

    def lookup(self, strings: Sequence[str]) -> Ints:
        return np.fromiter(map(self.ids.get, strings, repeat(0)), np.int32, len(strings))


def by_frequency(symbols: Symbols, column: Ints, at_least: int = 1) -> list[str]:
    """The strings of a column, commonest first; ties keep the order of first appearance."""
    ids, first, counts = np.unique(column, return_index=True, return_counts=True)
    order = np.lexsort((first, -counts))
    return [symbols[index] for index in ids[order[counts[order] >= at_least]].tolist() if index]

"""Sparse feature values."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from featurefn.arrays import Doubles, Flags, Ints, join_offsets, offsets_of, owners, take_ragged
from featurefn.symbols import Symbols


class Sparse(NamedTuple):
    """Compressed rows. `columns` are ids of feature names."""

    offsets: Ints
    columns: Ints
    values: Doubles

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, float]], names: Symbols) -> Self:
        values = np.array([value for row in rows for value in row.values()], float)
        return cls(offsets_of([len(row) for row in rows]), names.add_all(name for row in rows for name in row), values)

    @classmethod
    def none(cls, n: int) -> Self:
        return cls(np.zeros(n + 1, np.int32), np.zeros(0, np.int32), np.zeros(0))

    @classmethod
    def join(cls, parts: Sequence[Sparse]) -> Self:
        columns = np.concatenate([p.columns for p in parts])
        values = np.concatenate([p.values for p in parts])
        return cls(join_offsets([part.offsets for part in parts]), columns, values)

    def take(self, rows: ArrayLike) -> Sparse:
        offsets, entries = take_ragged(self.offsets, rows)
        return Sparse(offsets, self.columns[entries], self.values[entries])

    def without(self, dropped: Flags) -> Sparse:
        """Without the marked entries."""
        return Sparse(offsets_of(~dropped)[self.offsets], self.columns[~dropped], self.values[~dropped])

    def plus(self, other: Sparse) -> Sparse:
        """The entries of both, row by row."""
        both = Sparse.join([self, other])
        order = np.argsort(np.concatenate([owners(self.offsets), owners(other.offsets)]), kind="stable")
        return Sparse(self.offsets + other.offsets, both.columns[order], both.values[order])


def sparse_key(key: str) -> str:
    """The key without what would end a name, a field or a line in a list or a moses.ini."""
    return re.sub(r"[\s#|%]", lambda found: f"%{ord(found[0]):02X}", key)


def spell_sparse(values: Mapping[str, float]) -> str:
    return "".join(f" {name}= {value:.7g}" for name, value in values.items())

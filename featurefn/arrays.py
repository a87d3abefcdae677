"""Array types, and ragged arrays: item i of one is column[offsets[i] : offsets[i + 1]]."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def offsets_of(lengths: ArrayLike) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def owners(offsets: Ints) -> Ints:
    """For each element, the item that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def take_ragged(offsets: Ints, items: ArrayLike) -> tuple[Ints, Ints]:
    """The offsets of the chosen items laid end to end, and the indices of their elements."""
    chosen = np.asarray(items, np.intp)
    starts, lengths = offsets[:-1][chosen], np.diff(offsets)[chosen]
    taken = offsets_of(lengths)
    return taken, np.arange(taken[-1], dtype=np.int32) + np.repeat(starts - taken[:-1], lengths)


def join_offsets(parts: Sequence[Ints]) -> Ints:
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def sum_ragged(offsets: Ints, values: Array) -> Doubles:
    """Each item's sum; 0 for an empty one."""
    sums = np.zeros((len(offsets) - 1, *values.shape[1:]))
    filled = offsets[:-1] < offsets[1:]
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=np.float64)
    return sums


def argmax_ragged(offsets: Ints, values: Array) -> Ints:
    """The index of each item's greatest element, the earliest on ties. No item may be empty."""
    tops = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, offsets[:-1]), np.diff(offsets)))
    return tops[np.searchsorted(tops, offsets[:-1])].astype(np.int32)

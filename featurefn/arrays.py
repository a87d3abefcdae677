"""Array types, and ragged arrays: item i of one is column[offsets[i] : offsets[i + 1]]."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cython_ext.containers.rows import distinct
from featurefn.errors import InputError

type Ints = NDArray[np.int32]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Array = NDArray[Any]


def as_bytes(array: Array) -> memoryview:
    """Of the array itself, if it is in one piece."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def offsets_of(lengths: ArrayLike) -> Ints:
    sizes = np.asarray(lengths, np.int32)
    offsets = np.zeros(len(sizes) + 1, np.int32)
    sizes.cumsum(out=offsets[1:])
    return offsets


def owners(offsets: Ints) -> Ints:
    """For each element, the item that it belongs to."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def take_ragged(offsets: Ints, items: ArrayLike) -> tuple[Ints, Ints]:
    """The offsets of the chosen items laid end to end, and the indices of their elements."""
    chosen = np.asarray(items, np.intp)
    starts = offsets[:-1].take(chosen)
    lengths = offsets[1:].take(chosen) - starts
    taken = offsets_of(lengths)
    return taken, np.arange(taken[-1], dtype=np.int32) + np.repeat(starts - taken[:-1], lengths)


def join_offsets(parts: Sequence[Ints]) -> Ints:
    if sum(int(offsets[-1]) for offsets in parts) >> 31:
        raise InputError("this input has over 2^31 words; use a part of it")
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


def ranks_within(groups: Array) -> Array:
    """Each element's index within its run of equal values."""
    index = np.arange(len(groups))
    return index - np.maximum.accumulate(np.where(np.diff(groups, prepend=groups[:1] - 1), index, 0))


def commonest(keys: Array, values: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The distinct keys in order, and the index of an occurrence of each one's commonest value, the least on ties."""
    kinds, places = np.unique(keys, return_inverse=True)
    _, first, pairs = np.unique(places.astype(np.int64) << 32 | values, return_index=True, return_inverse=True)
    order = np.lexsort((-np.bincount(pairs, weights), places[first]))
    return kinds, first[order[ranks_within(places[first][order]) == 0]]


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows in order of appearance, and each row's place among them."""
    first, places = distinct(rows)
    return rows.take(first, axis=0), places


def look_up(keys: Array, values: Array, wanted: Array, default: ArrayLike) -> Array:
    """The value of each wanted key among sorted `keys`."""
    if not len(keys):
        return np.broadcast_to(np.asarray(default, values.dtype), wanted.shape)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], default)

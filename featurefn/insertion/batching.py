"""Cutting work so that its memory is bounded. A word with k dependents has about k * k positions."""

from itertools import pairwise

import numpy as np

from featurefn.arrays import Array, Ints
from featurefn.trees import Trees

_BATCH = 1_500_000  # positions at the most, or pairs of words whose link is to be guessed
_TASK = 50_000  # positions that a thread scores at once
_WIDE = 16  # positions of an example, from which they count double, and so on


def _slices(sizes: Array, limit: int) -> list[slice]:
    """Runs of one or more items, each of which exceeds `limit` by less than its last item."""
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    cuts = np.flatnonzero(np.diff(starts // limit, prepend=-1)).tolist()
    return [slice(first, end) for first, end in pairwise([*cuts, len(sizes)])]


def tasks(offsets: Ints) -> list[slice]:
    """At least one run of the examples whose positions these offsets cut. Narrow examples share most of their
    network's rows. Wide ones share few, and take over 2 kB a position, so a task gets fewer of theirs."""
    positions = np.diff(offsets)
    return _slices(positions * (1 + positions // _WIDE), _TASK) or [slice(0, 0)]


def batches(source_lengths: Ints, target: Trees, unlinked: Array | bool = False) -> list[Array]:
    """The indices of projective target trees, in batches."""
    is_dependent = target.heads >= 0
    parents = (target.heads + target.offsets[target.owners])[is_dependent]
    widest = np.zeros(len(target), np.int64)
    np.maximum.at(widest, target.owners[is_dependent], np.bincount(parents)[parents])
    # Each source word gives at most one example.
    sizes = source_lengths * np.where(unlinked, target.lengths + 1, widest + 2)
    return [np.arange(part.start, part.stop) for part in _slices(sizes, _BATCH)]

"""Arrays that wait on disk, in files that have no name, and so go when the process does."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featurefn.arrays import Array, Ints, as_bytes, offsets_of, owners


class Shards:
    """A list of one or more arrays that differ only in length. Threads may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.raw.close)  # without flushing, which fails on a full disk
        self._lock = threading.Lock()
        self._starts: list[int] = []
        self.sizes: list[int] = []

    def append(self, rows: Array) -> None:
        with self._lock:
            self.dtype, self.shape = rows.dtype, (sum(self.sizes) + len(rows), *rows.shape[1:])
            self._starts.append(self._file.seek(0, 2))
            self.sizes.append(len(rows))
            self._file.write(as_bytes(rows))

    def rows(self, n: int) -> Array:
        """Room for n rows."""
        return np.empty((n, *self.shape[1:]), self.dtype)

    def read(self, index: int, first: int, out: Array) -> Array:
        """Fills `out` from a shard's row `first` on."""
        with self._lock:
            self._file.seek(self._starts[index] + first * out[:1].nbytes)
            self._file.readinto(as_bytes(out))
        return out

    def __getitem__(self, index: int) -> Array:
        return self.read(index, 0, self.rows(self.sizes[index]))

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self.sizes)))


class Dealt(NamedTuple):
    rows: Array
    offsets: Ints  # cut the rows into buckets


def deal(rows: Array, buckets: Array, n: int) -> Dealt:
    """Rows by their bucket, of which there are n; within one, they keep their order."""
    order = np.argsort(buckets.astype(np.min_scalar_type(n)), kind="stable")  # a radix sort, for up to 16 bits
    return Dealt(rows.take(order, axis=0), offsets_of(np.bincount(buckets, minlength=n)))


class Buckets:
    """Rows that are written part by part, and read bucket by bucket."""

    def __init__(self, folder: Path | None = None) -> None:
        self._shards, self._offsets = Shards(folder), list[Ints]()
        self.close = self._shards.close

    def append(self, part: Dealt) -> None:
        self._shards.append(part.rows)
        self._offsets.append(part.offsets)

    def __getitem__(self, bucket: int) -> tuple[Array, Ints]:
        """Its rows in the order of their parts, and the part of each."""
        firsts, ends = np.array([offsets[bucket : bucket + 2] for offsets in self._offsets]).T
        cuts = offsets_of(ends - firsts)
        rows = self._shards.rows(cuts[-1])
        for part, first in enumerate(firsts.tolist()):
            self._shards.read(part, first, rows[cuts[part] : cuts[part + 1]])
        return rows, owners(cuts)

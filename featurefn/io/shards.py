"""Arrays that wait on disk, in files that have no name, and so go when the process does."""

import io
import math
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cython_ext.containers.partitioning import sort_by_bucket
from featurefn.arrays import Array, Ints, as_bytes, offsets_of

_BUFFER = 1024  # bytes. A larger one would be filled in vain for each short stretch that `gather` reads
_FILES = 8  # that share the rows of `Buckets`


class Shards:
    """A list of one or more arrays that differ only in length. Threads may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = io.BufferedRandom(tempfile.TemporaryFile(buffering=0, dir=folder), _BUFFER)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.raw.close)  # without flushing, which fails on a full disk
        self._lock = threading.Lock()
        self._starts: list[int] = []
        self._n_rows = 0
        self.sizes: list[int] = []

    def append(self, rows: Array) -> None:
        with self._lock:
            self._n_rows += len(rows)
            self.dtype = rows.dtype
            self.shape = (self._n_rows, *rows.shape[1:])
            self._row_size = rows.itemsize * math.prod(rows.shape[1:])
            self._starts.append(self._file.seek(0, 2))
            self.sizes.append(len(rows))
            self._file.write(as_bytes(rows))

    def _read(self, positions: Sequence[int], cuts: Sequence[int]) -> Array:
        """An array whose stretches between `cuts` come from these positions in the file."""
        rows = np.empty((cuts[-1], *self.shape[1:]), self.dtype)
        content = as_bytes(rows)
        size = self._row_size
        with self._lock:
            for position, (start, end) in zip(positions, pairwise(cuts), strict=True):
                self._file.seek(position)
                self._file.readinto(content[start * size : end * size])
        return rows

    def gather(self, firsts: Ints, cuts: Ints) -> Array:
        """A stretch of each shard, end to end. They start at the rows `firsts`, and `cuts` cut the result into them."""
        positions = self._starts + firsts.astype(np.int64) * self._row_size
        return self._read(positions.tolist(), cuts.tolist())

    def joined(self) -> Array:
        """All the shards, end to end."""
        return self._read([0], [0, self._n_rows])

    def __getitem__(self, index: int) -> Array:
        return self._read([self._starts[index]], [0, self.sizes[index]])

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self.sizes)))


class ReadOnce(Shards):
    """Shards that give their room on disk back when a loop over them ends."""

    def __iter__(self) -> Iterator[Array]:
        yield from super().__iter__()
        self.close()


class Partition(NamedTuple):
    rows: Array
    offsets: Ints  # cut the rows into groups


def partition(rows: Array, buckets: Ints, n_buckets: int) -> Partition:
    """Rows by their bucket. Within one, they keep their order."""
    return Partition(*sort_by_bucket(rows, buckets, n_buckets))


class Buckets:
    """Rows that are written part by part, and then taken out bucket by bucket, which threads may do at once.

    Neighbouring buckets share one of a few files, which goes when they have all been taken.
    """

    def __init__(self, n_buckets: int, folder: Path | None = None) -> None:
        self._per_file = -(-n_buckets // _FILES)
        self._waiting = [set(buckets) for buckets in batched(range(n_buckets), self._per_file, strict=False)]
        self._files = [Shards(folder) for _ in self._waiting]
        self._offsets: list[Ints] = []

    def append(self, part: Partition) -> None:
        """`part` is cut into buckets."""
        starts = part.offsets[: -1 : self._per_file]
        for file, rows in zip(self._files, np.split(part.rows, starts[1:]), strict=True):
            file.append(rows)
        self._offsets.append(part.offsets)

    @cached_property
    def _table(self) -> Ints:
        """[parts, buckets + 1]"""
        return np.array(self._offsets)

    def take(self, bucket: int) -> Partition:
        """Its rows, cut into the parts that they came in."""
        number = bucket // self._per_file
        file = self._files[number]
        starts = self._table[:, bucket]
        cuts = offsets_of(self._table[:, bucket + 1] - starts)
        rows = file.gather(starts - self._table[:, number * self._per_file], cuts)
        self._waiting[number].remove(bucket)
        if not self._waiting[number]:
            file.close()
        return Partition(rows, cuts)

"""Arrays that are read from a model file as they are needed, and checked as they are read.

They are copied into memory of our own. A mapped file would change under its reader when it is overwritten, and kill
it when it is cut short.
"""

import math
import mmap
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.containers.blocks import BLOCK_SIZE, Blocks
from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.io.files import PathLike

DAMAGED = "this model is damaged: it differs from its checksums; copy it again"
_OVERWRITTEN = "this model was overwritten while it was in use; run this again"


def _stamp(descriptor: int) -> tuple[int, int]:
    """Changes when the file is written to."""
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns


class FileCopy:
    """`size` bytes of an open file, from `start` on. Only those that have been fetched are in `data`, or take up
    memory. Threads may share it."""

    def __init__(self, path: PathLike, descriptor: int, start: int, size: int, checksums: Array | None) -> None:
        self._path = path
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self._stamp = _stamp(descriptor)
        self._start = start
        self._checksums = checksums
        self._memory = mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE | mmap.MAP_NORESERVE)
        self._blocks = Blocks(self._descriptor, start, memoryview(self._memory)[:size], checksums)
        self._lock = threading.Lock()
        self._fault = ""
        self.data = np.frombuffer(memoryview(self._memory).toreadonly(), np.uint8)[:size]

    def _checked(self, fetch: Callable[..., int], *arguments: Any) -> None:
        with self._lock:
            n_read = 0 if self._fault else fetch(*arguments)
            is_doubtful = n_read < 0 or (n_read > 0 and self._checksums is None)
            if is_doubtful and _stamp(self._descriptor) != self._stamp:
                self._fault = _OVERWRITTEN
            elif n_read < 0:
                self._fault = DAMAGED
            if self._fault:
                raise InputError(self._fault, self._path)

    def fetch(self, offset: int, size: int) -> None:
        with suppress(AttributeError, OSError, ValueError):  # large pages fill faster, where the system has them
            self._memory.madvise(mmap.MADV_HUGEPAGE, offset - offset % mmap.PAGESIZE, size)
        self._checked(self._blocks.fetch, offset, size)

    def read(self, offset: int, size: int) -> Array:
        """Bytes that are checked as those of `data` are, but not kept."""
        first = offset // BLOCK_SIZE
        end = math.ceil((offset + size) / BLOCK_SIZE)
        memory = np.empty_like(self.data[first * BLOCK_SIZE : end * BLOCK_SIZE])
        checksums = None if self._checksums is None else self._checksums[first:end]
        blocks = Blocks(self._descriptor, self._start + first * BLOCK_SIZE, memory.data, checksums)
        self._checked(blocks.fetch, 0, len(memory))
        return memory[offset % BLOCK_SIZE :][:size]

    def fetch_rows(self, offset: int, size: int, row_size: int, rows: ArrayLike) -> None:
        self._checked(self._blocks.fetch_rows, offset, size, row_size, np.ascontiguousarray(rows, np.int32))


class Rows:
    """An array whose rows may still be in a file. `copy` is that of the file, and holds the array from `offset` on."""

    def __init__(self, array: Array, copy: FileCopy | None = None, offset: int = 0) -> None:
        self.shape = array.shape
        self.dtype = array.dtype
        self.nbytes = array.nbytes
        self._array = array
        self._copy = copy if array.size else None
        self._offset = offset
        self._n_passed = 0  # rows that `part` has read and not kept

    @classmethod
    def of(cls, array: Array | Self) -> Self:
        return cls(array) if isinstance(array, np.ndarray) else array

    def __len__(self) -> int:
        return len(self._array)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.whole(),)

    @property
    def is_whole(self) -> bool:
        """Whether all rows are in memory."""
        return self._copy is None

    def whole(self) -> Array:
        if copy := self._copy:
            copy.fetch(self._offset, self.nbytes)
            self._copy = None
        return self._array

    def holding(self, rows: ArrayLike) -> Array:
        """An array of the full shape, of which only these rows may be used."""
        if copy := self._copy:
            copy.fetch_rows(self._offset, self.nbytes, self.nbytes // len(self), rows)
        return self._array

    def part(self, rows: slice) -> Array:
        """Neighbouring rows. One pass over the array keeps nothing: fresh memory costs more than the reading."""
        copy = self._copy
        if not copy or self._n_passed >= len(self):
            return self.whole()[rows]
        start, stop, _ = rows.indices(len(self))
        row_size = self.nbytes // len(self)
        self._n_passed += stop - start
        data = copy.read(self._offset + start * row_size, (stop - start) * row_size)
        return data.view(self.dtype).reshape(-1, *self.shape[1:])

    def take(self, rows: Array) -> Array:
        taken: Array = self.holding(rows).take(rows, axis=0)
        return taken


class Arrays(Mapping[str, Array]):
    """Named arrays. Looking one up reads all of it; its entry of `rows` reads only what is asked for."""

    def __init__(self, arrays: Mapping[str, Array | Rows]) -> None:
        given = arrays.rows if isinstance(arrays, Arrays) else arrays
        self.rows: dict[str, Rows] = {name: Rows.of(array) for name, array in given.items()}

    def __getitem__(self, name: str) -> Array:
        return self.rows[name].whole()

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

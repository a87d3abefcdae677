"""Lookups over rows of ids."""
cimport cython
from libc.stdlib cimport calloc, free

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport claim, release
from cython_ext.containers.views cimport View, ints

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void *) noexcept nogil

cdef enum:
    SPARSE_BELOW = 1 << 17  # rows; in a table that the cache holds, a collision costs more than an empty slot

cdef object empty = np.empty, int32 = np.int32, in_one_piece = np.ascontiguousarray


cdef inline void probe(RowSet own, const int32_t *rows, Py_ssize_t n, int32_t *out, Py_ssize_t width) noexcept nogil:
    """Numbers up to a `STRETCH` of rows, for which there is room."""
    cdef uint32_t slots[STRETCH]
    cdef int32_t *table = own.table
    cdef int32_t *values = <int32_t *>own.values.data - width
    cdef size_t mask = own.mask
    cdef Py_ssize_t size = own.size
    cdef size_t slot
    cdef Py_ssize_t i, j, entry
    cdef int32_t differences
    for i in range(n):
        slots[i] = hash_row(rows + i * width, width) >> 32 & mask
        __builtin_prefetch(table + slots[i])
    for i in range(n):
        __builtin_prefetch(values + table[slots[i]] * width)
    for i in range(n):
        slot = slots[i]
        while True:
            entry = table[slot]
            if not entry:
                size += 1
                table[slot] = entry = size
                for j in range(width):
                    values[entry * width + j] = rows[j]
                break
            differences = 0
            for j in range(width):
                differences |= values[entry * width + j] ^ rows[j]
            if not differences:
                break
            slot = (slot + 1) & mask
        out[i] = entry - 1
        rows += width
    own.size = size
    own.values.used = 4 * size * width


@cython.final
cdef class RowSet:
    """Gives equal rows one number, counting from 0. For one thread at a time."""

    def __cinit__(self, Py_ssize_t width):
        self.width = width

    def __dealloc__(self):
        release(&self.values)
        free(self.table)

    cdef inline const int32_t *get(self, Py_ssize_t index) noexcept nogil:
        return <int32_t *>self.values.data + index * self.width

    cdef int reserve(self, Py_ssize_t n) except -1 nogil:
        """Makes room in the table for n rows in all."""
        cdef size_t slot
        cdef size_t mask = max(4 * self.mask + 3, <size_t>255)
        cdef Py_ssize_t i
        cdef size_t needed = n * (4 if n < SPARSE_BELOW else 2)
        if self.table and needed <= self.mask:
            return 0
        while needed > mask:
            mask = 2 * mask + 1
        cdef int32_t *table = <int32_t *>calloc(mask + 1, 4) if n < 1 << 30 else NULL
        if table == NULL:
            raise MemoryError
        free(self.table)
        self.table = table
        self.mask = mask
        for i in range(self.size):
            slot = hash_row(self.get(i), self.width) >> 32 & mask
            while table[slot]:
                slot = (slot + 1) & mask
            table[slot] = i + 1
        return 0

    cdef int number(self, const int32_t *rows, Py_ssize_t n, int32_t *out) except -1 nogil:
        cdef Py_ssize_t some
        while n:
            some = min(n, STRETCH)
            self.reserve(self.size + some)
            claim(&self.values, 4 * some * self.width)
            # Copies whose loops the compiler unrolls.
            if self.width == 2:
                probe(self, rows, some, out, 2)
            elif self.width == 3:
                probe(self, rows, some, out, 3)
            elif self.width == 4:
                probe(self, rows, some, out, 4)
            elif self.width == 6:
                probe(self, rows, some, out, 6)
            else:
                probe(self, rows, some, out, self.width)
            rows += some * self.width
            out += some
            n -= some
        return 0


def distinct(rows_):
    """The index of each distinct row's first occurrence, in order, and each row's place among those."""
    rows_ = in_one_piece(rows_)
    cdef View rows = ints(rows_, 2)
    cdef Py_ssize_t i, n = rows.shape[0]
    cdef RowSet seen = RowSet(rows.shape[1])
    inverse_array = empty(n, int32)
    cdef int32_t *inverse = ints(inverse_array, 1).ints
    with nogil:
        seen.reserve(n // 2)
        seen.number(rows.ints, n, inverse)
    first_array = empty(seen.size, int32)
    cdef int32_t *first = ints(first_array, 1).ints
    with nogil:
        for i in range(n - 1, -1, -1):
            first[inverse[i]] = i
    return first_array, inverse_array


def keys_of(ids_, starts_):
    """starts[j] + ids[i, j], row by row, for each slot j that `starts` cut the keys into."""
    cdef View ids = ints(ids_, 2)
    cdef View starts = ints(starts_, 1)
    cdef Py_ssize_t i, j, width = starts.shape[0] - 1
    cdef bint outside = False
    cdef int32_t own
    require(0 <= width <= ids.shape[1], "one id per slot is needed")
    result = empty(ids.shape[0] * width, int32)
    cdef int32_t *keys = ints(result, 1).ints
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(width):
                own = ids.ints[i * ids.shape[1] + j]
                outside |= <uint32_t>own >= <uint32_t>(starts.ints[j + 1] - starts.ints[j])
                keys[i * width + j] = starts.ints[j] + <uint32_t>own
    require(not outside, "an id is out of range")
    return result

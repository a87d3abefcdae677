"""Numbering sequences of ids as they come."""
cimport cython
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from cython_ext.containers.checks cimport require_ids
from cython_ext.containers.pools cimport claim, count, ints, push, release
from cython_ext.containers.rows cimport hash_row
from cython_ext.containers.views cimport ints as int_view

import numpy as np

cdef object empty = np.empty, int32 = np.int32


@cython.final
cdef class Sequences:
    """Gives equal sequences one number, counting from 0. For one thread at a time."""

    def __cinit__(self):
        push(&self.starts, 0)

    def __dealloc__(self):
        release(&self.values)
        release(&self.starts)
        free(self.table)

    cdef inline const int32_t *get(self, int32_t index) noexcept nogil:
        return ints(&self.values) + ints(&self.starts)[index]

    cdef inline int32_t length(self, int32_t index) noexcept nogil:
        return ints(&self.starts)[index + 1] - ints(&self.starts)[index]

    cdef int grow(self) except -1 nogil:
        cdef size_t old, slot, mask = 4 * max(self.mask + 1, <size_t>256) - 1
        cdef uint64_t *larger = NULL
        if count(&self.values) < 1 << 29:  # offsets are int32
            larger = <uint64_t *>calloc(mask + 1, 8)
        if larger == NULL:
            raise MemoryError
        for old in range(self.mask + 1 if self.table else 0):
            if self.table[old]:
                slot = self.table[old] >> 32 & mask
                while larger[slot]:
                    slot = (slot + 1) & mask
                larger[slot] = self.table[old]
        free(self.table)
        self.table, self.mask = larger, mask
        return 0

    cdef int32_t number(self, const int32_t *sequence, int32_t length) except -1 nogil:
        if 2 * <size_t>self.size >= self.mask:
            self.grow()
        cdef uint64_t hash = hash_row(sequence, length) >> 32
        cdef size_t slot = hash & self.mask
        cdef int32_t index
        while self.table[slot]:
            index = <int32_t>self.table[slot] - 1
            if (self.table[slot] >> 32 == hash and self.length(index) == length
                    and not memcmp(self.get(index), sequence, 4 * length)):
                return index
            slot = (slot + 1) & self.mask
        memcpy(claim(&self.values, 4 * length), sequence, 4 * length)
        push(&self.starts, count(&self.values))
        self.size += 1
        self.table[slot] = hash << 32 | self.size
        return self.size - 1

    def number_runs(self, const int32_t[::1] offsets, const int32_t[::1] values):
        """The number of each sequence that rising offsets cut, and the index of each that got a new one."""
        cdef int32_t i, n = offsets.shape[0] - 1, before = self.size, seen = self.size
        require_ids(&offsets[0], n + 1, values.shape[0] + 1)
        numbers, fresh = empty(n, int32), empty(n, int32)
        cdef int32_t *out = int_view(numbers, 1).ints
        cdef int32_t *new = int_view(fresh, 1).ints
        with nogil:
            for i in range(n):
                out[i] = self.number(&values[offsets[i]], offsets[i + 1] - offsets[i])
                if self.size > seen:
                    new[seen - before], seen = i, self.size
        return numbers, fresh[:self.size - before]

"""Numbering sequences of ids as they come."""
cimport cython
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from cython_ext.pools cimport claim, count, ints, push, release
from cython_ext.rows cimport hash_row

import numpy as np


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

    cdef inline size_t place(self, const int32_t *sequence, int32_t length) noexcept nogil:
        """The sequence's slot, or the free one where it would go. A slot holds 1 + a number."""
        cdef size_t slot = (hash_row(sequence, length) >> 32 if length else 0) & self.mask
        while self.table[slot] and (self.length(self.table[slot] - 1) != length
                                    or memcmp(self.get(self.table[slot] - 1), sequence, 4 * length)):
            slot = (slot + 1) & self.mask
        return slot

    cdef int32_t number(self, const int32_t *sequence, int32_t length) except -1 nogil:
        cdef int32_t index
        cdef int32_t *larger
        if 2 * <size_t>self.size >= self.mask:
            if count(&self.values) > 1 << 29:  # offsets are int32
                with gil:
                    raise MemoryError
            larger = <int32_t *>calloc(4 * max(self.mask + 1, <size_t>256), 4)
            if larger == NULL:
                with gil:
                    raise MemoryError
            free(self.table)
            self.table, self.mask = larger, 4 * max(self.mask + 1, <size_t>256) - 1
            for index in range(self.size):
                self.table[self.place(self.get(index), self.length(index))] = index + 1
        cdef size_t slot = self.place(sequence, length)
        if not self.table[slot]:
            memcpy(claim(&self.values, 4 * length), sequence, 4 * length)
            push(&self.starts, count(&self.values))
            self.size += 1
            self.table[slot] = self.size
        return self.table[slot] - 1

    def number_rows(self, const int32_t[:, ::1] rows):
        """Each row's number, and the index of each row that got a new one."""
        numbers, fresh = np.empty(rows.shape[0], np.int32), np.empty(rows.shape[0], np.int32)
        cdef int32_t[::1] out = numbers, new = fresh
        cdef int32_t i, before = self.size, seen = self.size
        with nogil:
            for i in range(rows.shape[0]):
                out[i] = self.number(&rows[i, 0], rows.shape[1])
                if self.size > seen:
                    new[seen - before], seen = i, self.size
        return numbers, fresh[:self.size - before]

    def columns(self):
        """Offsets, and all the sequences end to end."""
        return (np.array(<int32_t[:self.size + 1]>ints(&self.starts)),
                np.array(<int32_t[:count(&self.values)]>ints(&self.values)) if self.values.used else np.empty(0, np.int32))

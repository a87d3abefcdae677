"""Numbering sequences of ids as they come."""
cimport cython
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from cython_ext.containers.pools cimport claim, count, ints, push, release
from cython_ext.containers.rows cimport hash_row

cdef extern from *:
    void __builtin_prefetch(const void *) noexcept nogil


cdef inline bint are_equal(const int32_t *first, const int32_t *second, int32_t length) noexcept nogil:
    """Sequences are too short for `memcmp` to pay."""
    cdef int32_t differences = 0
    cdef int32_t i
    for i in range(length):
        differences |= first[i] ^ second[i]
    return not differences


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

    cdef void clear(self) noexcept nogil:
        """Forgets all sequences, and keeps the memory."""
        if self.size:
            memset(self.table, 0, (self.mask + 1) * sizeof(uint64_t))
        self.values.used = 0
        self.starts.used = sizeof(int32_t)
        self.size = 0

    cdef int grow(self) except -1 nogil:
        cdef size_t old, slot
        cdef size_t mask = 2 * max(self.mask + 1, <size_t>512) - 1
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
        self.table = larger
        self.mask = mask
        return 0

    cdef void prefetch(self, const int32_t *sequence, int32_t length) noexcept nogil:
        """Starts to fetch from memory the part of the table where `number` will look for this sequence."""
        __builtin_prefetch(self.table + (hash_row(sequence, length) >> 32 & self.mask))

    cdef int32_t number(self, const int32_t *sequence, int32_t length) except -1 nogil:
        if 2 * <size_t>self.size >= self.mask:
            self.grow()
        cdef uint64_t hash = hash_row(sequence, length) >> 32
        cdef size_t slot = hash & self.mask
        cdef int32_t index
        while self.table[slot]:
            index = <int32_t>self.table[slot] - 1
            if self.table[slot] >> 32 == hash and self.length(index) == length:
                if are_equal(self.get(index), sequence, length):
                    return index
            slot = (slot + 1) & self.mask
        cdef int32_t *values = <int32_t *>claim(&self.values, length * sizeof(int32_t))
        for index in range(length):
            values[index] = sequence[index]
        push(&self.starts, count(&self.values))
        self.size += 1
        self.table[slot] = hash << 32 | self.size
        return self.size - 1

from libc.stdint cimport int32_t, uint64_t

from cython_ext.containers.pools cimport Pool


cdef class Sequences:
    cdef Pool values, starts
    cdef uint64_t *table  # 32 bits of a hash, then 1 + a number; 0 is free
    cdef size_t mask
    cdef readonly int32_t size
    cdef int32_t number(self, const int32_t *sequence, int32_t length) except -1 nogil
    cdef void prefetch(self, const int32_t *sequence, int32_t length) noexcept nogil
    cdef const int32_t *get(self, int32_t index) noexcept nogil
    cdef int32_t length(self, int32_t index) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef int grow(self) except -1 nogil

from libc.stdint cimport int32_t, uint32_t, uint64_t

from cython_ext.containers.pools cimport Pool

cdef enum:
    STRETCH = 256  # rows that are looked up together, so that their fetches overlap


cdef class RowSet:
    cdef Pool values
    cdef int32_t *table  # 1 + a number; 0 is free
    cdef size_t mask
    cdef Py_ssize_t width
    cdef readonly Py_ssize_t size
    cdef const int32_t *get(self, Py_ssize_t index) noexcept nogil
    cdef int reserve(self, Py_ssize_t n) except -1 nogil
    cdef int number(self, const int32_t *rows, Py_ssize_t n, int32_t *out) except -1 nogil


cdef inline uint64_t hash_row(const int32_t *row, Py_ssize_t width) noexcept nogil:
    cdef uint64_t h = width * 0xC2B2AE3D27D4EB4FULL
    cdef Py_ssize_t j
    for j in range(0, width - 1, 2):
        h = (h ^ (h >> 29) ^ (<uint32_t>row[j] | <uint64_t>row[j + 1] << 32)) * 0x9E3779B97F4A7C15ULL
    return (h ^ (h >> 29) ^ <uint32_t>row[width - 1]) * 0xD6E8FEB86659FD93ULL if width else 0

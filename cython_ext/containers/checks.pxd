"""Checks at the boundary, shared by the kernels."""
from libc.stdint cimport int32_t, uint32_t


cdef inline int require(bint condition, str message) except -1:
    if not condition:
        raise ValueError(message)
    return 0


cdef inline int require_ids(const int32_t *ids, Py_ssize_t n, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    cdef uint32_t top = 0  # negative ids wrap to large ones
    for i in range(n):
        top = max(top, <uint32_t>ids[i])
    return require(n == 0 or top < limit, "an id is out of range")


cdef inline Py_ssize_t longest(const int32_t[::1] offsets) noexcept nogil:
    cdef Py_ssize_t i, most = 0
    for i in range(offsets.shape[0] - 1):
        most = max(most, offsets[i + 1] - offsets[i])
    return most

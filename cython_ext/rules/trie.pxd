from libc.stdint cimport int32_t

from cython_ext.rules.limits cimport MAX_SOURCE


cdef struct Source:  # a source side of the table
    int32_t[MAX_SOURCE] symbols  # padded with -1
    int32_t n_rules


cdef inline int32_t common_prefix(const int32_t *one, const int32_t *other) noexcept nogil:
    cdef int32_t length = 0
    while length < MAX_SOURCE and one[length] == other[length]:
        length += 1
    return length


cdef inline int compare_symbols(const int32_t *one, const int32_t *other) noexcept nogil:
    """As in a dictionary: negative if `one` comes first, and 0 if they are equal."""
    cdef int32_t length = common_prefix(one, other)
    if length == MAX_SOURCE:
        return 0
    return -1 if one[length] < other[length] else 1

"""Keeping the best few target sides of each source side."""
from libc.stdint cimport INT64_MIN, int32_t, int64_t

cdef enum:
    PER_SOURCE = 30


cdef struct Leaders:
    int32_t size
    int64_t[PER_SOURCE] merits  # the greatest so far, in falling order


cdef inline void offer(Leaders *leaders, int64_t merit) noexcept nogil:
    if leaders.size < PER_SOURCE:
        leaders.size += 1
    elif merit <= leaders.merits[PER_SOURCE - 1]:
        return
    cdef int32_t place = leaders.size - 1
    while place and leaders.merits[place - 1] < merit:
        leaders.merits[place] = leaders.merits[place - 1]
        place -= 1
    leaders.merits[place] = merit


cdef inline int64_t cutoff(const Leaders *leaders) noexcept nogil:
    """What has less merit than this is not among the best."""
    return leaders.merits[PER_SOURCE - 1] if leaders.size == PER_SOURCE else INT64_MIN


cdef inline int32_t places_at_cutoff(const Leaders *leaders) noexcept nogil:
    cdef int32_t place
    cdef int32_t n_tied = 0
    for place in range(leaders.size):
        n_tied += leaders.merits[place] == cutoff(leaders)
    return n_tied

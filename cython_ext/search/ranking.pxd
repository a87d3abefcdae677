"""Putting the best first. Of equal scores, the earlier comes first, so that no result depends on chance."""
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t
from libcpp.algorithm cimport nth_element, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

ctypedef pair[double, int32_t] Ranked  # a cost, and the index of what has it


cdef inline Ranked ranked(double score, int32_t index) noexcept nogil:
    cdef Ranked item
    item.first = INFINITY if isnan(score) else -score
    item.second = index
    return item


cdef inline int keep_best(vector[Ranked] *items, size_t most) except -1 nogil:
    """Leaves up to `most`, best first."""
    if items.size() > most:
        nth_element(items.begin(), items.begin() + most, items.end())
        items.resize(most)
    sort(items.begin(), items.end())
    return 0


# Many small priority queues in one vector, as skew heaps. A heap is the index of its best entry, or EMPTY.
cdef enum:
    EMPTY = -1


cdef struct Entry:
    double score
    int32_t value
    int32_t left
    int32_t right


cdef inline int32_t meld(Entry *entries, int32_t a, int32_t b) noexcept nogil:
    cdef int32_t top = EMPTY
    cdef int32_t *place = &top
    cdef Entry *best
    while a != EMPTY and b != EMPTY:
        if entries[b].score > entries[a].score or entries[b].score == entries[a].score and b < a:
            a, b = b, a
        best = &entries[a]
        place[0] = a
        a = best.right
        best.right = best.left
        place = &best.left
    place[0] = b if a == EMPTY else a
    return top


cdef inline int heap_push(vector[Entry] *entries, int32_t *heap, double score, int32_t value) except -1 nogil:
    entries.push_back(Entry(score, value, EMPTY, EMPTY))
    heap[0] = meld(entries.data(), heap[0], entries.size() - 1)
    return 0


cdef inline Entry heap_pop(vector[Entry] *entries, int32_t *heap) noexcept nogil:
    cdef Entry best = entries.data()[heap[0]]
    heap[0] = meld(entries.data(), best.left, best.right)
    return best

from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool
from cython_ext.containers.rows cimport RowSet


cdef struct Use:
    int32_t halves[2]  # their numbers in an `EventSet`, and their places in a `Plan`
    int32_t target


cdef struct Step:  # where it ends
    Py_ssize_t halves[2]
    Py_ssize_t events


cdef struct Life:
    int32_t last   # the last event that uses the half
    int32_t place  # 1 + where its sum is; 0 if nowhere


cdef class Plan:
    cdef Py_ssize_t widths[2]
    cdef Pool places[2]  # of the halves, in the order in which they are summed
    cdef Pool half_keys[2]
    cdef Pool uses, steps
    cdef Py_ssize_t n_places, n_outputs, n_keys
    cdef readonly Py_ssize_t size
    cdef readonly object keys, ranks


cdef class EventSet:
    cdef RowSet firsts, seconds, events
    cdef Py_ssize_t slots, start, stop, n_inputs, n_outputs
    cdef Pool lives[2]
    cdef Pool scratch

    cdef Py_ssize_t slot(self, int half, Py_ssize_t j) noexcept nogil
    cdef const int32_t *ids(self, int half, int32_t number) noexcept nogil
    cdef Py_ssize_t width(self, int half) noexcept nogil
    cdef Life *life(self, int half, const Use *use) noexcept nogil
    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil
    cdef int place(self, Plan plan, int half, const Use *use) except -1 nogil
    cdef object sort(self, Use *events, Py_ssize_t first)
    cdef int add_step(self, Plan plan, Py_ssize_t first, Py_ssize_t end) except -1 nogil
    cdef int copy_events(self, Plan plan, Py_ssize_t first) except -1 nogil
    cdef int schedule(self, Plan plan) except -1 nogil

from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool


cdef struct Use:
    int32_t halves[2]  # their numbers in an `EventSet`, and their places in a `Plan`
    int32_t target


cdef struct Step:  # where it ends
    Py_ssize_t halves[2]
    Py_ssize_t events


cdef class Plan:
    cdef Py_ssize_t widths[2]
    cdef Pool places[2]  # of the halves, in the order in which they are summed
    cdef Pool uses, steps
    cdef Py_ssize_t n_places, n_outputs
    cdef readonly Py_ssize_t size
    cdef readonly object keys, ranks

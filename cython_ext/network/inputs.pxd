cimport cython
from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool
from cython_ext.containers.views cimport View
from cython_ext.network.dense cimport Kernel


cdef struct Slot:
    View embeddings
    int32_t first_key
    int32_t first_input  # its first row of the weights
    bint is_whole        # all its embeddings are in memory


cdef class RowMaker:
    cdef Kernel kernel
    cdef Pool slots
    cdef View weights
    cdef readonly Py_ssize_t n_keys
    cdef object embeddings, weight_array  # which the views point into

    cdef int fetch(self, Py_ssize_t slot, const int32_t *ids, Py_ssize_t n) except -1
    cdef int make(self, const int32_t *keys, Py_ssize_t n, Py_ssize_t first_slice, View table,
                  Py_ssize_t first_row) except -1 nogil


cdef class RowCache:
    cdef RowMaker maker
    cdef readonly object table
    cdef View slices  # of `table`
    cdef int32_t[::1] index  # where each key's row starts in a slice; 0 if it has none yet
    cdef Py_ssize_t n_filled
    cdef Pool missing
    cdef cython.pymutex lock

    cdef Py_ssize_t look_up(self, const int32_t *keys, Py_ssize_t n, Py_ssize_t most_new,
                            int32_t *rows) except -1 nogil
    cdef int find_missing(self, const int32_t *keys, Py_ssize_t n) except -1 nogil

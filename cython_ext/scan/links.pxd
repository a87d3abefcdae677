from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport Span


cdef class LinkPairs:
    cdef int32_t[::1] offsets, source, target
    cdef Py_ssize_t count
    cdef int add(self, Span text) except -1

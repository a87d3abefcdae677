"""Pools as NumPy arrays, without a copy."""
cimport cython
from cpython.buffer cimport PyBuffer_FillInfo

from cython_ext.containers.pools cimport release, reserve

import numpy as np

cdef object frombuffer = np.frombuffer, int32 = np.dtype(np.int32)


@cython.final
cdef class Buffer:
    """Owns the memory of an array."""

    cdef Pool pool

    def __dealloc__(self):
        release(&self.pool)

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.pool.data, self.pool.used, False, flags)


cdef object hand_over(Pool *pool):
    """The pool's int32 values as an array, which takes over its memory. The pool is then empty."""
    cdef Buffer buffer = Buffer.__new__(Buffer)
    reserve(pool, 1)
    buffer.pool = pool[0]
    pool[0] = Pool(NULL, 0, 0)
    return frombuffer(buffer, int32)

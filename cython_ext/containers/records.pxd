"""Passing arrays of structs between NumPy and loops, without copying them."""
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.view cimport array as Memory
from libc.stdlib cimport free

from cython_ext.containers.pools cimport Pool


cdef inline void *records_of(array, size_t size) except NULL:
    """The content of a contiguous array whose rows have `size` bytes. It is valid while the caller holds the array."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)
    cdef void *content = buffer.buf
    cdef bint fits = buffer.ndim > 0 and <size_t>buffer.len == buffer.shape[0] * size
    PyBuffer_Release(&buffer)
    if not fits:
        raise ValueError("an array has rows of the wrong size")
    return content


cdef inline object hand_over(Pool *pool, object np, object dtype):
    """An array that takes over the pool's memory. The pool is then empty."""
    if not pool.used:
        return np.empty(0, dtype)
    cdef Memory memory = Memory((pool.used,), 1, "B", allocate_buffer=False)
    memory.data = pool.data
    memory.callback_free_data = free
    pool[0] = Pool(NULL, 0, 0)
    return np.frombuffer(memory, dtype)

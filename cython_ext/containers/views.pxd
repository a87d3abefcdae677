"""Contiguous arrays as pointers. A typed memoryview costs more to take than a tiny batch does to score."""
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t
from libc.string cimport strlen


cdef struct View:
    float *floats  # valid while the caller holds the array
    int32_t *ints
    Py_ssize_t shape[3]


cdef inline View view_of(array, int dimensions, char kind) except *:
    cdef Py_buffer buffer
    cdef View view
    cdef int i
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef bint fits = (buffer.ndim == dimensions and buffer.itemsize == 4 and buffer.format[0] != c'>'
                      and buffer.format[strlen(buffer.format) - 1] == kind)
    view.floats = <float *>buffer.buf
    view.ints = <int32_t *>buffer.buf
    for i in range(3):
        view.shape[i] = buffer.shape[i] if i < buffer.ndim else 1
    PyBuffer_Release(&buffer)
    if not fits:
        raise ValueError("an array has the wrong type or number of dimensions")
    return view


cdef inline View floats(array, int dimensions) except *:
    return view_of(array, dimensions, c'f')


cdef inline View ints(array, int dimensions) except *:
    return view_of(array, dimensions, c'i')

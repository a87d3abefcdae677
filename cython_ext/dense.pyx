"""Feed-forward layers over float32 arrays, with the GIL released."""
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from cython_ext.checks cimport require, require_ids

import numpy as np


cdef extern from "dense.h" nogil:
    enum: PAD
    ctypedef struct Variant:
        const char *name
        void (*sum_rows)(const float *, const int32_t *, size_t, const float *, size_t, int,
                         float *) noexcept nogil
        void (*affine)(const float *, size_t, size_t, const float *, const float *, size_t, int,
                       float *) noexcept nogil
        float (*dot)(const float *, const float *, size_t) noexcept nogil
        float (*log_sum_exp)(const float *, const float *, size_t) noexcept nogil
    int supported_variants(const Variant **)

cdef const Variant *variants[3]
cdef int n_variants = supported_variants(variants)

VARIANTS = tuple([variants[v].name.decode() for v in range(n_variants)])
ACTIVATIONS = ("identity", "rectifier", "tanh", "hardtanh")  # in the order of the enum in dense.h
PADDING = PAD


cdef enum:
    MOST_PARTS = 16
    GATHERED = 24  # rows at a time, which stay in the nearest cache


cdef struct Part:
    const float *data
    Py_ssize_t n, width, start


cdef int check_layer(const float[:, ::1] matrix, const float[::1] bias) except -1:
    return require(matrix.shape[1] == bias.shape[0] and bias.shape[0] % PAD == 0, "a layer is not padded")


cdef int check_outputs(const float[:, ::1] weights, const float[::1] bias, const int32_t[::1] targets,
                       Py_ssize_t n, Py_ssize_t width) except -1:
    require(weights.shape[0] == bias.shape[0] and weights.shape[1] <= width and targets.shape[0] == n,
            "the output layer does not fit its input")
    return require_ids(&targets[0], n, bias.shape[0])


cdef class Kernel:
    """The layers of one instruction set, named in `VARIANTS`."""

    cdef const Variant *run
    cdef readonly str name

    def __cinit__(self, str name):
        self.run = variants[<int>VARIANTS.index(name)]
        self.name = name

    def __reduce__(self):
        return Kernel, (self.name,)

    def affine(self, const float[:, ::1] x, const float[:, ::1] weights, const float[::1] bias,
               str activation, float[:, ::1] out):
        """out = f(x weights + bias)"""
        cdef int f = ACTIVATIONS.index(activation)
        check_layer(weights, bias)
        check_layer(out, bias)
        require(x.shape[1] == weights.shape[0] and x.shape[0] == out.shape[0], "shapes differ")
        with nogil:
            self.run.affine(&x[0, 0], x.shape[0], x.shape[1], &weights[0, 0], &bias[0], bias.shape[0], f,
                            &out[0, 0])

    def sum_rows(self, const float[:, ::1] table, const int32_t[:, ::1] rows, const float[::1] bias,
                 str activation):
        """[n, width]: f(bias + table[rows[i]].sum(0)) for each i."""
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t i
        check_layer(table, bias)
        require_ids(&rows[0, 0], rows.shape[0] * rows.shape[1], table.shape[0])
        result = np.empty((rows.shape[0], bias.shape[0]), np.float32)
        cdef float[:, ::1] out = result
        with nogil:
            for i in range(rows.shape[0]):
                self.run.sum_rows(&table[0, 0], &rows[i, 0], rows.shape[1], &bias[0], bias.shape[0], f,
                                  &out[i, 0])
        return result

    def outputs(self, const float[:, ::1] hidden, const float[:, ::1] weights,
                const float[::1] bias, const int32_t[::1] targets):
        """[n]: hidden[i] . weights[targets[i]] + bias[targets[i]]"""
        cdef Py_ssize_t i
        check_outputs(weights, bias, targets, hidden.shape[0], hidden.shape[1])
        result = np.empty(hidden.shape[0], np.float32)
        cdef float[::1] out = result
        with nogil:
            for i in range(hidden.shape[0]):
                out[i] = bias[targets[i]] + self.run.dot(&hidden[i, 0], &weights[targets[i], 0],
                                                         weights.shape[1])
        return result

    def products(self, const float[:, ::1] x, const float[::1] vector):
        """[n]: x[i] . vector"""
        cdef Py_ssize_t i
        require(x.shape[1] == vector.shape[0], "shapes differ")
        result = np.empty(x.shape[0], np.float32)
        cdef float[::1] out = result
        with nogil:
            for i in range(x.shape[0]):
                out[i] = self.run.dot(&x[i, 0], &vector[0], x.shape[1])
        return result

    def sum_rows_outputs(self, const float[:, ::1] table, const int32_t[:, ::1] rows,
                         const float[::1] hidden_bias, str activation, const float[:, ::1] weights,
                         const float[::1] bias, const int32_t[::1] targets):
        """`sum_rows` then `outputs`, one event at a time, so the hidden vector stays in the nearest cache."""
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t i, width = hidden_bias.shape[0]
        check_layer(table, hidden_bias)
        check_outputs(weights, bias, targets, rows.shape[0], width)
        require_ids(&rows[0, 0], rows.shape[0] * rows.shape[1], table.shape[0])
        result = np.empty(rows.shape[0], np.float32)
        cdef float[::1] out = result, hidden = np.empty(width, np.float32)
        with nogil:
            for i in range(rows.shape[0]):
                self.run.sum_rows(&table[0, 0], &rows[i, 0], rows.shape[1], &hidden_bias[0], width, f,
                                  &hidden[0])
                out[i] = bias[targets[i]] + self.run.dot(&hidden[0], &weights[targets[i], 0],
                                                         weights.shape[1])
        return result

    def log_sum_exp(self, const float[:, ::1] x, const float[::1] bias):
        """[n]: ln sum exp(x[i] + bias)"""
        cdef Py_ssize_t i
        require(x.shape[1] == bias.shape[0], "shapes differ")
        result = np.empty(x.shape[0], np.float32)
        cdef float[::1] out = result
        with nogil:
            for i in range(x.shape[0]):
                out[i] = self.run.log_sum_exp(&x[i, 0], &bias[0], x.shape[1])
        return result

    def gather_affine(self, list tables, const int32_t[:, ::1] rows, const float[:, ::1] weights,
                      const float[::1] bias, str activation):
        """[n, width]: f([tables[0][rows[i, 0]]; tables[1][rows[i, 1]]; ...] weights + bias). Row -1 is zeros."""
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t i = 0, j, k, count, n = rows.shape[0], depth = 0
        cdef const float[:, ::1] table
        cdef Part parts[MOST_PARTS]
        check_layer(weights, bias)
        require(len(tables) == rows.shape[1] <= MOST_PARTS, "each table needs a column of rows")
        for k in range(rows.shape[1]):
            table = tables[k]
            parts[k] = Part(&table[0, 0], table.shape[0], table.shape[1], depth)
            depth += table.shape[1]
        require(depth == weights.shape[0], "shapes differ")
        result = np.empty((n, bias.shape[0]), np.float32)
        cdef float[:, ::1] out = result, x = np.empty((min(n, GATHERED), depth), np.float32)
        with nogil:
            while i < n:
                count = min(n - i, GATHERED)
                for j in range(count):
                    for k in range(rows.shape[1]):
                        if not -1 <= rows[i + j, k] < parts[k].n:
                            raise ValueError("an id is out of range")
                        if rows[i + j, k] < 0:
                            memset(&x[j, parts[k].start], 0, 4 * parts[k].width)
                        else:
                            memcpy(&x[j, parts[k].start], parts[k].data + rows[i + j, k] * parts[k].width,
                                   4 * parts[k].width)
                self.run.affine(&x[0, 0], count, depth, &weights[0, 0], &bias[0], bias.shape[0], f, &out[i, 0])
                i += count
        return result


def running_sums(const float[:, ::1] x, const int32_t[::1] offsets):
    """Each row's sum with the rows before it, and with those after it, within the runs that `offsets` cut."""
    cdef Py_ssize_t run, i, j, first, last, width = x.shape[1]
    require_ids(&offsets[0], offsets.shape[0], x.shape[0] + 1)
    sums = np.array(x), np.array(x)
    cdef float[:, ::1] left = sums[0], right = sums[1]
    with nogil:
        for run in range(offsets.shape[0] - 1):
            first, last = offsets[run], offsets[run + 1] - 1
            for i in range(last - first):
                for j in range(width):
                    left[first + i + 1, j] += left[first + i, j]
                for j in range(width):
                    right[last - i - 1, j] += right[last - i, j]
    return sums

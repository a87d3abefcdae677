"""Feed-forward layers over float32 arrays, with the GIL released.

A *sliced* matrix [rows, width] is stored as [width / PADDING, rows, PADDING].
"""
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp, fabs, log1p

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.views cimport floats, ints

import numpy as np

cdef const Variant *variants[3]
cdef int n_variants = supported_variants(variants)

VARIANTS = tuple([variants[v].name.decode() for v in range(n_variants)])
ACTIVATIONS = ("identity", "rectifier", "tanh", "hardtanh")  # in the order of the enum in dense.h
PADDING = PAD

cdef enum:
    MOST_PARTS = 16

cdef object empty = np.empty, float32 = np.float32, int32 = np.int32


cdef View sliced(matrix, View bias) except *:
    cdef View view = floats(matrix, 3)
    require(view.shape[2] == PAD and view.shape[0] * PAD == bias.shape[0], "a layer is not sliced")
    return view


cdef object compress(View x, Py_ssize_t width, Sparse *out):
    """Sets `out` to the first `width` columns of x, and returns the array that holds it."""
    cdef Py_ssize_t i, j
    cdef Py_ssize_t k = 0
    cdef Py_ssize_t n = x.shape[0]
    require(0 <= width <= x.shape[1] and n * width < 1 << 30, "shapes differ")
    memory = empty(n + 2 * n * width + 3, int32)
    cdef int32_t *offsets = ints(memory, 1).ints
    cdef int32_t *columns = offsets + n + 1
    cdef int32_t *values = columns + n * width + 1
    cdef const int32_t *bits = x.ints
    with nogil:
        for i in range(n):
            offsets[i] = k
            for j in range(width):
                columns[k] = j
                values[k] = bits[j]
                k += bits[j] != 0
            bits += x.shape[1]
        offsets[n] = k
    out[0] = Sparse(offsets, columns, <float *>values, width)
    return memory


cdef class Kernel:
    """The layers of one instruction set, named in `VARIANTS`."""

    def __cinit__(self, str name):
        self.run = variants[<int>VARIANTS.index(name)]
        self.name = name

    def __reduce__(self):
        return Kernel, (self.name,)

    def sum_rows(self, table_, rows_, bias_, str activation):
        """[n, width]: f(bias + the sum of some rows of a sliced table). `rows` has PADDING times their numbers."""
        cdef View bias = floats(bias_, 1)
        cdef View table = sliced(table_, bias)
        cdef View rows = ints(rows_, 2)
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t n = rows.shape[0]
        cdef Py_ssize_t width = bias.shape[0]
        cdef Py_ssize_t j
        check_rows(table, rows)
        result = empty((n, width), float32)
        cdef float *out = floats(result, 2).floats
        with nogil:
            for j in range(table.shape[0]):
                self.run.sum_rows(table.floats + j * table.shape[1] * PAD, rows.ints, n, n, rows.shape[1],
                                  bias.floats + j * PAD, f, width, out + j * PAD, NULL)
        return result

    def outputs(self, hidden_, weights_, bias_, targets_):
        """[n]: hidden[i] . weights[targets[i]] + bias[targets[i]]"""
        cdef View hidden = floats(hidden_, 2)
        cdef View weights = floats(weights_, 2)
        cdef View bias = floats(bias_, 1)
        cdef View targets = ints(targets_, 1)
        cdef Py_ssize_t n = hidden.shape[0]
        cdef Py_ssize_t width = weights.shape[1]
        cdef Py_ssize_t i
        require(weights.shape[0] == bias.shape[0] and hidden.shape[1] - PAD < width <= hidden.shape[1]
                and targets.shape[0] == n, "the output layer does not fit its input")
        require_ids(targets.ints, n, bias.shape[0])
        result = empty(n, float32)
        cdef float *out = floats(result, 1).floats
        with nogil:
            for i in range(n):
                out[i] = bias.floats[targets.ints[i]] + self.run.dot(hidden.floats + i * hidden.shape[1],
                                                                     weights.floats + targets.ints[i] * width, width)
        return result

    def products(self, x_, vector_):
        """[n]: x[i] . vector, where x may be padded"""
        cdef View x = floats(x_, 2)
        cdef View vector = floats(vector_, 1)
        cdef Py_ssize_t i
        require(x.shape[1] >= vector.shape[0], "shapes differ")
        result = empty(x.shape[0], float32)
        cdef float *out = floats(result, 1).floats
        with nogil:
            for i in range(x.shape[0]):
                out[i] = self.run.dot(x.floats + i * x.shape[1], vector.floats, vector.shape[0])
        return result

    def gather_affine(self, list tables, list widths, rows_, weights_, bias_, str activation):
        """[n, width]: f([tables[0][rows[i, 0]]; tables[1][rows[i, 1]]; ...] weights + bias), with sliced weights.

        Only the first `widths` columns of each table count. Row -1 is zeros. Zeros cost nothing, and most of a
        rectified layer is zeros.
        """
        cdef View bias = floats(bias_, 1)
        cdef View weights = sliced(weights_, bias)
        cdef View rows = ints(rows_, 2)
        cdef View table
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t n = rows.shape[0]
        cdef Py_ssize_t k = rows.shape[1]
        cdef Py_ssize_t depth = weights.shape[1]
        cdef Py_ssize_t width = bias.shape[0]
        cdef Py_ssize_t i, j
        cdef Sparse parts[MOST_PARTS]
        require(len(tables) == len(widths) == k and k <= MOST_PARTS and sum(widths) == depth, "shapes differ")
        held = []
        for j in range(k):
            table = floats(tables[j], 2)
            for i in range(n):
                if not -1 <= rows.ints[i * k + j] < table.shape[0]:
                    raise ValueError("an id is out of range")
            for i in range(j):
                if tables[i] is tables[j] and widths[i] == widths[j]:
                    parts[j] = parts[i]
                    break
            else:
                held.append(compress(table, widths[j], parts + j))
        result = empty((n, width), float32)
        cdef float *out = floats(result, 2).floats
        with nogil:
            for j in range(weights.shape[0]):
                self.run.sparse_affine(parts, rows.ints, n, k, weights.floats + j * depth * PAD, bias.floats + j * PAD,
                                       f, width, out + j * PAD)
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

    def sparse_log_sum_exp(self, hidden, const float[:, ::1] weights, const float[::1] bias):
        """[n]: ln sum exp(weights hidden[i] + bias). Zeros of `hidden` cost nothing; transposing the weights costs
        as much as about a hundred rows."""
        cdef Py_ssize_t n = len(hidden)
        cdef Py_ssize_t depth = weights.shape[1]
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t i, j, k, count
        require(weights.shape[0] == bias.shape[0], "shapes differ")
        cdef Sparse x
        held = compress(floats(hidden, 2), depth, &x)
        cdef float[::1] memory = np.zeros((depth + n) * 2 * PAD + 16, np.float32)
        cdef float *tile = on_line(&memory[0])
        cdef float *logits = tile + depth * 2 * PAD
        cdef double[::1] out = np.full(n, -np.inf)
        cdef double part
        with nogil:
            while first < weights.shape[0]:
                count = min(weights.shape[0] - first, 2 * PAD)
                for k in range(depth):
                    for j in range(count):
                        tile[k * 2 * PAD + j] = weights[first + j, k]
                self.run.sparse_product(&x, n, tile, logits)
                for i in range(n):
                    part = self.run.log_sum_exp(logits + i * 2 * PAD, &bias[first], count)
                    out[i] = max(out[i], part) + log1p(exp(-fabs(out[i] - part)))
                first += count
                if first % (64 * PAD) == 0:
                    with gil:
                        PyErr_CheckSignals()
        return np.asarray(out)

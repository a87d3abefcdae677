"""Feed-forward layers over float32 arrays, with the GIL released.

A *sliced* matrix [rows, width] is stored as [width / PADDING, rows, PADDING].
"""
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp, fabs, log1p
from libc.stdint cimport int32_t
from libc.string cimport memset

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.network.halves cimport Plan, Step
from cython_ext.containers.pools cimport count as count_of, ints as pool_ints
from cython_ext.containers.views cimport View, floats, ints

import numpy as np


cdef extern from "dense.h" nogil:
    enum: PAD
    ctypedef struct Sparse:
        int32_t *offsets
        int32_t *columns
        float *values
        size_t width
    ctypedef struct Variant:
        const char *name
        void (*sum_rows)(const float *, const int32_t *, size_t, size_t, size_t, const float *, int, size_t, float *,
                         const int32_t *) noexcept nogil
        void (*predict)(const float *, const int32_t *, size_t, size_t, int, const float *, size_t, size_t,
                        float *) noexcept nogil
        void (*product)(const float *, const int32_t *, size_t, size_t, const float *, float *) noexcept nogil
        void (*sparse_affine)(const Sparse *, const int32_t *, size_t, size_t, const float *, const float *, int,
                              size_t, float *) noexcept nogil
        void (*sparse_product)(const Sparse *, size_t, const float *, float *) noexcept nogil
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
    FILLED = 384  # rows at a time, whose embeddings stay in a near cache

cdef object empty = np.empty, float32 = np.float32, int32 = np.int32
cdef float zeros[PAD]


cdef View sliced(matrix, View bias) except *:
    cdef View view = floats(matrix, 3)
    require(view.shape[2] == PAD and view.shape[0] * PAD == bias.shape[0], "a layer is not sliced")
    return view


cdef inline float *on_line(float *memory) noexcept nogil:
    """The first start of a cache line, at most 15 floats on."""
    return memory + (-<size_t>memory & 63) // 4


cdef int check_rows(View table, View rows) except -1:
    return require_ids(rows.ints, rows.shape[0] * rows.shape[1], (table.shape[1] - 1) * PAD + 1)


cdef object compress(View x, Py_ssize_t width, Sparse *out):
    """Sets `out` to the first `width` columns of x, and returns the array that holds it."""
    cdef Py_ssize_t i, j, k = 0, n = x.shape[0]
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
                columns[k], values[k] = j, bits[j]
                k += bits[j] != 0
            bits += x.shape[1]
        offsets[n] = k
    out[0] = Sparse(offsets, columns, <float *>values, width)
    return memory


cdef class Kernel:
    """The layers of one instruction set, named in `VARIANTS`."""

    cdef const Variant *run
    cdef readonly str name

    def __cinit__(self, str name):
        self.run = variants[<int>VARIANTS.index(name)]
        self.name = name

    def __reduce__(self):
        return Kernel, (self.name,)

    def fill(self, x_, ids_, weights_, Py_ssize_t first, table_, Py_ssize_t start):
        """Sets rows of a sliced table, from `start`, to x[ids] times the rows of sliced weights from `first`."""
        cdef View x = floats(x_, 2), ids = ints(ids_, 1), weights = floats(weights_, 3), table = floats(table_, 3)
        cdef Py_ssize_t i = 0, j, n = ids.shape[0], depth = x.shape[1]
        require(weights.shape[0] == table.shape[0] and weights.shape[2] == table.shape[2] == PAD
                and 0 <= first <= weights.shape[1] - depth and 0 <= start <= table.shape[1] - n, "shapes differ")
        require_ids(ids.ints, n, x.shape[0])
        with nogil:
            while i < n:
                for j in range(table.shape[0]):
                    self.run.product(x.floats, ids.ints + i, min(n - i, FILLED), depth,
                                     weights.floats + (j * weights.shape[1] + first) * PAD,
                                     table.floats + (j * table.shape[1] + start + i) * PAD)
                i += FILLED

    def sum_rows(self, table_, rows_, bias_, str activation):
        """[n, width]: f(bias + the sum of some rows of a sliced table). `rows` has PADDING times their numbers."""
        cdef View bias = floats(bias_, 1), table = sliced(table_, bias), rows = ints(rows_, 2)
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t j, n = rows.shape[0], width = bias.shape[0]
        check_rows(table, rows)
        result = empty((n, width), float32)
        cdef float *out = floats(result, 2).floats
        with nogil:
            for j in range(table.shape[0]):
                self.run.sum_rows(table.floats + j * table.shape[1] * PAD, rows.ints, n, n, rows.shape[1],
                                  bias.floats + j * PAD, f, width, out + j * PAD, NULL)
        return result

    def follow(self, Plan plan not None, hidden_bias_, str activation, weights_, bias_, table_, rows_,
               Py_ssize_t column):
        """[events]: `sum_rows` then `outputs`, without storing the hidden layer; `rows` are those of the plan's keys.

        The table may hold only some slices, from `column` on. The shares of all slices, added in order, give exactly
        what the whole table does.
        """
        cdef View hidden_bias = floats(hidden_bias_, 1), table = floats(table_, 3), rows = ints(rows_, 1)
        cdef View weights = floats(weights_, 2), bias = floats(bias_, 1)
        cdef int half, f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t i, j, at, width = weights.shape[1]
        require(weights.shape[0] == bias.shape[0] == plan.n_outputs and rows.shape[0] == len(plan.keys)
                and table.shape[2] == PAD and 0 <= column <= hidden_bias.shape[0] - table.shape[0] * PAD
                and hidden_bias.shape[0] - PAD < width <= hidden_bias.shape[0], "shapes differ")
        check_rows(table, rows)
        result, scratch = empty(plan.size, float32), empty(plan.n_places * PAD + 16, float32)
        cdef float *out = floats(result, 1).floats
        cdef float *sums = on_line(floats(scratch, 1).floats)
        cdef const int32_t *uses = pool_ints(&plan.uses)
        cdef const int32_t *own[2]
        cdef Step done, step
        own[0], own[1] = rows.ints, rows.ints + count_of(&plan.places[0]) * plan.widths[0]
        with nogil:
            for i in range(plan.size):
                out[i] = 0 if column else bias.floats[uses[3 * i + 2]]
            for j in range(table.shape[0]):
                memset(&done, 0, sizeof(Step))
                for i in range(plan.steps.used // <Py_ssize_t>sizeof(Step)):
                    step = (<Step *>plan.steps.data)[i]
                    for half in range(2):
                        at = done.halves[half]
                        self.run.sum_rows(table.floats + j * table.shape[1] * PAD, own[half] + at * plan.widths[half],
                                          step.halves[half] - at, count_of(&plan.places[half]) - at, plan.widths[half],
                                          &zeros[0] if half else hidden_bias.floats + column, 0, PAD, sums,
                                          pool_ints(&plan.places[half]) + at)
                    self.run.predict(sums, uses + 3 * done.events, step.events - done.events, plan.size - done.events,
                                     f, weights.floats + column, width, weights.shape[0] * width - column,
                                     out + done.events)
                    done = step
                column += PAD
        return result

    def outputs(self, hidden_, weights_, bias_, targets_):
        """[n]: hidden[i] . weights[targets[i]] + bias[targets[i]]"""
        cdef View hidden = floats(hidden_, 2), weights = floats(weights_, 2), bias = floats(bias_, 1)
        cdef View targets = ints(targets_, 1)
        cdef Py_ssize_t i, n = hidden.shape[0], width = weights.shape[1]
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
        cdef View x = floats(x_, 2), vector = floats(vector_, 1)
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
        cdef View bias = floats(bias_, 1), weights = sliced(weights_, bias), rows = ints(rows_, 2), table
        cdef int f = ACTIVATIONS.index(activation)
        cdef Py_ssize_t i, j, n = rows.shape[0], k = rows.shape[1], depth = weights.shape[1], width = bias.shape[0]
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
        cdef Py_ssize_t i, j, k, first = 0, count, n = len(hidden), depth = weights.shape[1]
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


def running_sums(x_, offsets_):
    """Each row's sum with the rows before it, and with those after it, within the runs that `offsets` cut."""
    cdef View x = floats(x_, 2), offsets = ints(offsets_, 1)
    cdef Py_ssize_t run, j, first, end, width = x.shape[1]
    require_ids(offsets.ints, offsets.shape[0], x.shape[0] + 1)
    sums = x_.copy(), x_.copy()
    cdef float *left = floats(sums[0], 2).floats
    cdef float *right = floats(sums[1], 2).floats
    with nogil:
        for run in range(offsets.shape[0] - 1):
            first, end = offsets.ints[run] * width, offsets.ints[run + 1] * width
            for j in range(first + width, end):
                left[j] += left[j - width]
            for j in range(end - width - 1, first - 1, -1):
                right[j] += right[j + width]
    return sums

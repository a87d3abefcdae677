"""Batch hope/fear MIRA (Cherry and Foster, 2012)."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport longest, require, require_ids
from cython_ext.metrics.formulas cimport Formula

import numpy as np


cdef inline void add(const double *a, const double *b, Py_ssize_t n, double *out) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[j] = a[j] + b[j]


@cython.final
cdef class Mira:
    """The optimiser's state. Weights are those of the dense columns, then those of the sparse ones."""

    cdef Formula formula
    cdef const int32_t[::1] offsets, sparse_offsets, sparse_columns
    cdef const double[:, ::1] dense, statistics
    cdef const double[::1] sparse_values, free
    cdef double[::1] weights, lag, step, background, models, gains, lengths
    cdef double[:, ::1] sums
    cdef double cap, decay
    cdef bint model_background, safe_hope
    cdef readonly Py_ssize_t updates

    def __cinit__(self, Formula formula, offsets, dense, sparse, statistics, weights, free, settings):
        self.formula = formula
        self.offsets = offsets
        self.dense = dense
        self.statistics = statistics
        self.sparse_offsets, self.sparse_columns, self.sparse_values = sparse
        self.weights = np.array(weights, float)
        self.free = np.array(free, float)
        self.lag = np.zeros(len(weights))
        self.step = np.zeros(len(weights))
        self.background = np.ones(formula.width)
        self.sums = np.empty((longest(self.offsets), formula.width))
        self.models, self.gains, self.lengths = np.empty((3, longest(self.offsets)))
        self.cap = settings.cap
        self.decay = settings.decay
        self.model_background = settings.model_background
        self.safe_hope = settings.safe_hope
        require(offsets[0] == 0 and (np.diff(offsets) > 0).all(), "each sentence needs a candidate")
        require(offsets[len(offsets) - 1] == len(dense) == len(statistics) == len(sparse[0]) - 1
                and statistics.shape[1] == formula.width and dense.shape[1] <= len(weights) == len(free),
                "shapes differ")
        require_ids(&self.sparse_columns[0], self.sparse_columns.shape[0], len(weights) - dense.shape[1])

    cdef inline double model_score(self, const double *weights, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t j, width = self.dense.shape[1]
        cdef double total = 0
        cdef const double *dense = &self.dense[i, 0]
        for j in range(width):
            total += weights[j] * dense[j]
        for j in range(self.sparse_offsets[i], self.sparse_offsets[i + 1]):
            total += weights[width + self.sparse_columns[j]] * self.sparse_values[j]
        return total

    cdef inline Py_ssize_t best(self, Py_ssize_t n, double of_model, double of_gain) noexcept nogil:
        """Of the n candidates at hand, the earliest with the highest weighted sum."""
        cdef Py_ssize_t i, found = 0
        cdef double value, top = 0
        for i in range(n):
            value = of_model * self.models[i] + of_gain * self.gains[i]
            if i == 0 or value > top:
                found = i
                top = value
        return found

    cdef double add_to_step(self, Py_ssize_t i, double sign) noexcept nogil:
        """Adds a candidate's tunable features to `step`; returns the change in its squared length."""
        cdef Py_ssize_t j, at, width = self.dense.shape[1], first = self.sparse_offsets[i]
        cdef double change = 0, value
        for j in range(width + self.sparse_offsets[i + 1] - first):
            at = j if j < width else width + self.sparse_columns[first + j - width]
            value = self.dense[i, j] if j < width else self.sparse_values[first + j - width]
            change -= self.step[at] * self.step[at]
            self.step[at] += sign * value * self.free[at]
            change += self.step[at] * self.step[at]
        return change

    cdef void take_step(self, Py_ssize_t i, double size) noexcept nogil:
        """Moves the weights of a candidate's features along `step`, and clears it there."""
        cdef Py_ssize_t j, at, width = self.dense.shape[1], first = self.sparse_offsets[i]
        for j in range(width + self.sparse_offsets[i + 1] - first):
            at = j if j < width else width + self.sparse_columns[first + j - width]
            self.weights[at] += size * self.step[at]
            self.lag[at] += self.updates * size * self.step[at]
            self.step[at] = 0

    cdef int visit(self, Py_ssize_t sentence) except -1:
        cdef Py_ssize_t i, j, first = self.offsets[sentence], n = self.offsets[sentence + 1] - first, hope, fear
        cdef Py_ssize_t width = self.formula.width
        cdef double loss, norm, size
        for i in range(n):
            self.models[i] = self.model_score(&self.weights[0], first + i)
            add(&self.statistics[first + i, 0], &self.background[0], width, &self.sums[i, 0])
        self.formula.apply(self.sums, n, &self.gains[0], &self.lengths[0])
        for i in range(n):
            self.gains[i] *= self.lengths[i]
        hope = self.best(n, 1, 1)
        fear = self.best(n, 1, -1)
        if self.safe_hope and fabs(self.models[hope]) > max(1e-8, 5 * fabs(self.gains[hope])):
            hope = self.best(n, 5 * fabs(self.gains[hope] / self.models[hope]), 1)
        if self.gains[hope] <= self.gains[fear]:
            return 0
        loss = (self.gains[hope] - self.gains[fear]) - (self.models[hope] - self.models[fear])
        if loss > 0:
            norm = self.add_to_step(first + hope, 1)
            norm += self.add_to_step(first + fear, -1)
            size = min(self.cap, loss / norm) if norm > 0 else self.cap
            self.updates += 1
            self.take_step(first + hope, size)
            self.take_step(first + fear, size)
        i = first + (self.best(n, 1, 0) if self.model_background else hope)
        for j in range(width):
            self.background[j] = self.decay * self.background[j] + self.statistics[i, j]
        return 0

    def epoch(self, const int32_t[::1] order):
        """Visits these sentences, and returns the mean of all weights so far, the first included."""
        cdef Py_ssize_t i
        require_ids(&order[0], order.shape[0], self.offsets.shape[0] - 1)
        for i in range(order.shape[0]):
            self.visit(order[i])
            PyErr_CheckSignals()
        # Update t is missing from t of the N + 1 vectors, so the mean needs no dense sum per update.
        return np.asarray(self.weights) - np.asarray(self.lag) / (self.updates + 1)

    def evaluate(self, const double[::1] weights):
        """The corpus score of the candidates that these weights choose, the earliest on ties."""
        require(weights.shape[0] == self.weights.shape[0], "shapes differ")
        cdef Py_ssize_t sentence, i, first, n
        cdef double[:, ::1] total = np.zeros((1, self.formula.width))
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                first = self.offsets[sentence]
                n = self.offsets[sentence + 1] - self.offsets[sentence]
                for i in range(n):
                    self.models[i] = self.model_score(&weights[0], first + i)
                    self.gains[i] = 0
                add(&total[0, 0], &self.statistics[first + self.best(n, 1, 0), 0], self.formula.width, &total[0, 0])
        return self.formula.scores(total)[0]

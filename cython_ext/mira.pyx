"""The metrics' formulas, and batch hope/fear MIRA (Cherry and Foster, 2012) over them."""
cimport cython
from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t

from cython_ext.checks cimport require, require_ids

import numpy as np

FORMULAS = ("bleu", "hwcm", "mean")
cdef enum:
    BLEU, HWCM, MEAN
cdef int WIDTHS[3]
WIDTHS[:] = [9, 12, 3]


cdef inline double bleu(const double *s) noexcept nogil:
    """From m1 t1 ... m4 t4 r. As in sacreBLEU, the k-th order with no match counts as 2^-k matches."""
    cdef double matches = 1, totals = 1, smoothed = 1
    cdef int k
    if s[0] <= 0 or s[7] <= 0:
        return 0
    for k in range(4):
        if s[2 * k] <= 0:
            smoothed /= 2
        matches *= s[2 * k] if s[2 * k] > 0 else smoothed
        totals *= s[2 * k + 1]
    return sqrt(sqrt(matches / totals)) * (exp(1 - s[8] / s[1]) if s[1] < s[8] else 1)


cdef inline double hwcm(const double *s) noexcept nogil:
    """From m h r for each length: the harmonic mean of mean precision and mean recall."""
    cdef double precision = 0, recall = 0
    cdef int k
    for k in range(0, 12, 3):
        if s[k] > 0:
            precision += s[k] / s[k + 1]
            recall += s[k] / s[k + 2]
    return precision * recall / (2 * (precision + recall)) if precision > 0 else 0


cdef inline double mean(const double *s) noexcept nogil:
    """From a sum of sentence scores, the number of sentences, and the reference length."""
    return s[0] / s[1] if s[1] > 0 else 0


@cython.final
cdef class Formula:
    """A weighted sum of the formulas named in `FORMULAS`, over their statistics side by side."""

    cdef int32_t[::1] kinds
    cdef double[::1] weights
    cdef readonly Py_ssize_t width

    def __cinit__(self, names, weights):
        require(len(names) == len(weights), "each formula needs a weight")
        self.kinds = np.array([FORMULAS.index(name) for name in names], np.int32)
        self.weights = np.array(weights, float)
        for kind in self.kinds:
            self.width += WIDTHS[kind]

    cdef inline double score(self, const double *s, double *length) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t k
        length[0] = 0
        for k in range(self.kinds.shape[0]):
            total += self.weights[k] * (bleu(s) if self.kinds[k] == BLEU else hwcm(s) if self.kinds[k] == HWCM else mean(s))
            length[0] += self.weights[k] * (s[8] if self.kinds[k] == BLEU else s[2])
            s += WIDTHS[self.kinds[k]]
        return total

    def scores(self, const double[:, ::1] statistics):
        """[n], between 0 and 1."""
        require(statistics.shape[1] == self.width, "the statistics are not this metric's")
        cdef double length
        cdef Py_ssize_t i
        result = np.empty(statistics.shape[0])
        cdef double[::1] out = result
        for i in range(statistics.shape[0]):
            out[i] = self.score(&statistics[i, 0], &length)
        return result


@cython.final
cdef class Mira:
    """The optimiser's state. Weights are those of the dense columns, then those of the sparse ones."""

    cdef Formula formula
    cdef const int32_t[::1] offsets, sparse_offsets, sparse_columns
    cdef const double[:, ::1] dense, statistics
    cdef const double[::1] sparse_values, free
    cdef double[::1] weights, lag, step, background, scratch
    cdef double cap, decay
    cdef readonly Py_ssize_t updates

    def __cinit__(self, Formula formula, offsets, dense, sparse, statistics, weights, free, cap, decay):
        self.formula, self.offsets, self.dense, self.statistics = formula, offsets, dense, statistics
        self.sparse_offsets, self.sparse_columns, self.sparse_values = sparse
        self.weights, self.free = np.array(weights, float), np.array(free, float)
        self.lag, self.step = np.zeros(len(weights)), np.zeros(len(weights))
        self.background, self.scratch = np.ones(formula.width), np.empty(formula.width)
        self.cap, self.decay = cap, decay
        require(offsets[0] == 0 and (np.diff(offsets) > 0).all(), "each sentence needs a candidate")
        require(offsets[len(offsets) - 1] == len(dense) == len(statistics) == len(sparse[0]) - 1
                and statistics.shape[1] == formula.width and dense.shape[1] <= len(weights) == len(free),
                "shapes differ")
        require_ids(&self.sparse_columns[0], self.sparse_columns.shape[0], len(weights) - dense.shape[1])

    cdef inline double model_score(self, const double *weights, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t j, width = self.dense.shape[1]
        cdef double total = 0
        for j in range(width):
            total += weights[j] * self.dense[i, j]
        for j in range(self.sparse_offsets[i], self.sparse_offsets[i + 1]):
            total += weights[width + self.sparse_columns[j]] * self.sparse_values[j]
        return total

    cdef inline double gain(self, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t j
        cdef double length, score
        for j in range(self.formula.width):
            self.scratch[j] = self.statistics[i, j] + self.background[j]
        score = self.formula.score(&self.scratch[0], &length)
        return score * length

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

    cdef void visit(self, Py_ssize_t sentence) noexcept nogil:
        cdef Py_ssize_t i, hope = -1, fear = -1
        cdef double model, gain, hope_model = 0, hope_gain = 0, fear_model = 0, fear_gain = 0, loss, norm, size
        for i in range(self.offsets[sentence], self.offsets[sentence + 1]):
            model, gain = self.model_score(&self.weights[0], i), self.gain(i)
            if hope < 0 or model + gain > hope_model + hope_gain:
                hope, hope_model, hope_gain = i, model, gain
            if fear < 0 or model - gain > fear_model - fear_gain:
                fear, fear_model, fear_gain = i, model, gain
        if hope_gain <= fear_gain:
            return
        loss = (hope_gain - fear_gain) - (hope_model - fear_model)
        if loss > 0:
            norm = self.add_to_step(hope, 1)
            norm += self.add_to_step(fear, -1)
            size = min(self.cap, loss / norm) if norm > 0 else self.cap
            self.updates += 1
            self.take_step(hope, size)
            self.take_step(fear, size)
        for i in range(self.formula.width):
            self.background[i] = self.decay * self.background[i] + self.statistics[hope, i]

    def epoch(self, const int32_t[::1] order):
        """Visits these sentences, and returns the mean of all weights so far, the first included."""
        cdef Py_ssize_t i
        require_ids(&order[0], order.shape[0], self.offsets.shape[0] - 1)
        with nogil:
            for i in range(order.shape[0]):
                self.visit(order[i])
        # Update t is missing from t of the N + 1 vectors, so the mean needs no dense sum per update.
        return np.asarray(self.weights) - np.asarray(self.lag) / (self.updates + 1)

    def evaluate(self, const double[::1] weights):
        """The corpus score of the candidates that these weights choose, the earliest on ties."""
        require(weights.shape[0] == self.weights.shape[0], "shapes differ")
        cdef Py_ssize_t sentence, i, best
        cdef double score, top = 0, length
        with nogil:
            self.scratch[:] = 0
            for sentence in range(self.offsets.shape[0] - 1):
                best = -1
                for i in range(self.offsets[sentence], self.offsets[sentence + 1]):
                    score = self.model_score(&weights[0], i)
                    if best < 0 or score > top:
                        best, top = i, score
                for i in range(self.formula.width):
                    self.scratch[i] += self.statistics[best, i]
        return self.formula.score(&self.scratch[0], &length)

"""From statistics to scores, for BLEU, HWCM and mixtures of any metrics."""
cimport cython
from libc.math cimport exp, sqrt

from cython_ext.containers.checks cimport require

import numpy as np

cdef enum:
    BLEU, HWCM, CALLED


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
    cdef double precision = 0, recall = 0, ours = 1, theirs = 1  # as fractions, since division is slow
    cdef int k
    for k in range(0, 12, 3):
        if s[k] > 0:
            precision = precision * s[k + 1] + s[k] * ours
            ours = ours * s[k + 1]
            recall = recall * s[k + 2] + s[k] * theirs
            theirs = theirs * s[k + 2]
    return precision * recall / (2 * (precision * theirs + recall * ours)) if precision > 0 else 0


@cython.final
cdef class Formula:
    """A weighted sum of terms over their statistics side by side. A term is (formula, width, weight). Its formula
    is "bleu", "hwcm", or a function from rows of statistics, each ending in a length, to scores from 0 to 100."""

    def __cinit__(self, terms):
        self.terms = [(BLEU if f == "bleu" else HWCM if f == "hwcm" else CALLED, f, n, w) for f, n, w in terms]
        for kind, formula, width, _ in self.terms:
            require(width > 0 and callable(formula) if kind == CALLED else width == (9, 12)[kind], "no such formula")
            self.width += width

    cdef int apply(self, const double[:, ::1] statistics, Py_ssize_t n, double *scores, double *lengths) except -1:
        """Of the first n rows."""
        cdef Py_ssize_t i, width, start = 0
        cdef int kind
        cdef double weight
        cdef const double[::1] called
        for i in range(n):
            scores[i] = lengths[i] = 0
        for kind, formula, width, weight in self.terms:
            if kind == CALLED:
                called = np.asarray(formula(np.asarray(statistics)[:n, start:start + width]), float) / 100
                require(called.shape[0] == n, "a metric must give a score for each row of statistics")
            for i in range(n):
                scores[i] += weight * (bleu(&statistics[i, start]) if kind == BLEU
                                       else hwcm(&statistics[i, start]) if kind == HWCM else called[i])
                lengths[i] += weight * statistics[i, start + (2 if kind == HWCM else width - 1)]
            start += width
        return 0

    def scores(self, const double[:, ::1] statistics):
        """[n], between 0 and 1."""
        require(statistics.shape[1] == self.width, "the statistics are not this metric's")
        cdef double[:, ::1] out = np.empty((2, statistics.shape[0]))
        self.apply(statistics, statistics.shape[0], &out[0, 0], &out[1, 0])
        return np.asarray(out[0])

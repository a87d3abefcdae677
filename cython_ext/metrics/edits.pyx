"""Edits with shifts, for TER. The search has tercom's limits and tie-breaking, so that counts equal sacreBLEU's."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport ceil
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from cython_ext.containers.checks cimport longest, require, require_ids

import numpy as np

cdef enum:
    LONGEST_SHIFT = 10
    FARTHEST_SHIFT = 50
    MOST_TRIES = 1000  # shifts, per sentence
    BAND = 25          # columns on each side of the diagonal
    FAR = 1 << 28


@cython.final
cdef class Editor:
    cdef const int32_t *reference
    cdef int32_t n, m, tries
    cdef int32_t[::1] words, shifted, partner, wrong, missed  # the last two are running counts
    cdef int32_t[:, ::1] costs, trial

    def __cinit__(self, Py_ssize_t n, Py_ssize_t m):
        self.words, self.shifted, self.wrong = [np.zeros(n + 1, np.int32) for _ in range(3)]
        self.partner, self.missed = [np.zeros(m + 1, np.int32) for _ in range(2)]
        self.costs = np.empty((n + 1, m + 1), np.int32)
        self.trial = np.empty((2, m + 1), np.int32)
        np.asarray(self.costs)[0] = np.arange(m + 1)

    cdef void fill(self, int32_t i, int32_t word, const int32_t *above, int32_t *row) noexcept:
        """Row i of the edit distances, as far as the next row reads it."""
        cdef double slope = <double>self.m / self.n
        cdef int32_t j, band = <int32_t>ceil(slope / 2 + BAND) if slope / 2 > BAND else BAND
        cdef int32_t middle = <int32_t>(i * slope), low = max(0, middle - band)
        cdef int32_t high = self.m + 1 if i == self.n else min(self.m + 1, middle + band)
        row[max(low - 1, 0)] = FAR if low else above[0] + 1
        for j in range(max(low, 1), high):
            row[j] = min(above[j - 1] + (word != self.reference[j - 1]), above[j] + 1, row[j - 1] + 1)
        for j in range(high, self.m + 1 if i + 1 == self.n else min(self.m + 1, high + <int32_t>slope + 2)):
            row[j] = FAR

    cdef int32_t align(self) noexcept:
        """The edit distance. Notes each reference word's partner, and which words of each side are in error."""
        cdef int32_t i, j = self.m, differ
        for i in range(self.n):
            self.fill(i + 1, self.words[i], &self.costs[i, 0], &self.costs[i + 1, 0])
        i = self.n
        while i or j:
            differ = i and j and self.words[i - 1] != self.reference[j - 1]
            if i and j and self.costs[i, j] == self.costs[i - 1, j - 1] + differ:
                self.partner[j - 1] = i - 1
                self.wrong[i] = differ
                self.missed[j] = differ
                i -= 1
                j -= 1
            elif i and self.costs[i, j] == self.costs[i - 1, j] + 1:
                self.wrong[i] = 1
                i -= 1
            else:
                self.partner[j - 1] = i - 1
                self.missed[j] = 1
                j -= 1
        for i in range(self.n):
            self.wrong[i + 1] += self.wrong[i]
        for j in range(self.m):
            self.missed[j + 1] += self.missed[j]
        return self.costs[self.n, self.m]

    cdef int32_t move(self, int32_t start, int32_t length, int32_t to) noexcept:
        """Puts into `shifted` the words with one run moved, and returns the first place that may differ."""
        cdef int32_t i, place = min(to - length if to > start + length else to, self.n - length)
        for i in range(self.n - length):
            self.shifted[i + length * (i >= place)] = self.words[i + length * (i >= start)]
        memcpy(&self.shifted[place], &self.words[start], 4 * length)
        return min(start, place)

    cdef int32_t cost_from(self, int32_t first) noexcept:
        cdef const int32_t *row = &self.costs[first, 0]
        cdef int32_t i
        for i in range(first, self.n):
            self.fill(i + 1, self.shifted[i], row, &self.trial[i & 1, 0])
            row = &self.trial[i & 1, 0]
        return row[self.m]

    cdef bint shift(self, int32_t cost) noexcept:
        """Makes the best shift, if one lowers the cost: the longest on ties, then the earliest."""
        cdef int32_t start, there, length, k, to, last, found, best_length = 0, best_start = 0, best_to = 0
        for start in range(self.n):
            for there in range(max(0, start - FARTHEST_SHIFT), min(self.m, start + FARTHEST_SHIFT + 1)):
                for length in range(1, min(LONGEST_SHIFT, self.n - start, self.m - there) + 1):
                    if self.words[start + length - 1] != self.reference[there + length - 1]:
                        break
                    if (self.wrong[start + length] == self.wrong[start] or start <= self.partner[there] < start + length
                            or self.missed[there + length] == self.missed[there]):
                        continue
                    last = -1
                    for k in range(there - 1, there + length):
                        to = self.partner[k] + 1 if k >= 0 else 0
                        if to == last:
                            continue
                        last = to
                        found = self.cost_from(self.move(start, length, to))
                        self.tries += 1
                        if found < cost or found == cost and best_length and (
                                length > best_length or length == best_length and start == best_start and to < best_to):
                            cost = found
                            best_start = start
                            best_length = length
                            best_to = to
                    if self.tries >= MOST_TRIES:
                        return False
        if best_length:
            self.move(best_start, best_length, best_to)
            memcpy(&self.words[0], &self.shifted[0], 4 * self.n)
        return best_length > 0

    cdef int32_t edits(self, const int32_t *words, int32_t n, const int32_t *reference, int32_t m) noexcept:
        if not n or not m:
            return n + m
        self.reference = reference
        self.n = n
        self.m = m
        self.tries = 0
        memcpy(&self.words[0], words, 4 * n)
        cdef int32_t shifts = 0, cost = self.align()
        while self.shift(cost):
            shifts += 1
            cost = self.align()
        return shifts + cost


def count_edits(const int32_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] r_offsets,
                const int32_t[::1] r_words, const int32_t[::1] sentences):
    """[n]: the edits that turn candidate i into reference sentences[i]."""
    cdef Py_ssize_t i, n = sentences.shape[0]
    require(offsets.shape[0] == n + 1, "each candidate needs a sentence id")
    require_ids(&sentences[0], n, r_offsets.shape[0] - 1)
    cdef Editor editor = Editor(longest(offsets), longest(r_offsets))
    cdef int32_t[::1] out = np.empty(n, np.int32)
    cdef int32_t first
    for i in range(n):
        first = r_offsets[sentences[i]]
        out[i] = editor.edits(&words[offsets[i]], offsets[i + 1] - offsets[i], &r_words[first],
                              r_offsets[sentences[i] + 1] - first)
        PyErr_CheckSignals()
    return np.asarray(out)

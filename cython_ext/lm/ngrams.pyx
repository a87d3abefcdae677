"""Back-off n-gram models in one hash table."""
cimport cython
from libc.math cimport NAN, isnan

from cython_ext.containers.checks cimport require

import numpy as np

HIGHEST_ORDER = MAX_ORDER


@cython.final
cdef class Table:
    """Scores with an int32 array [2^k, 4] that `build` made."""

    def __cinit__(self, array, int order):
        cdef const int32_t[:, ::1] rows = array
        require(rows.shape[1] == 4 and rows.shape[0] and not rows.shape[0] & (rows.shape[0] - 1)
                and 0 < order <= MAX_ORDER, "this is no n-gram table")
        self.array, self.order = array, order
        self.grams, self.mask = <const Gram *>&rows[0, 0], rows.shape[0] - 1

    def __reduce__(self):
        return Table, (self.array, self.order)

    cdef inline int32_t probe(self, int32_t suffix, int32_t word) noexcept nogil:
        """The n-gram's slot or, if it is absent, -1 minus the free slot where it would go."""
        cdef uint32_t slot = ((<uint64_t>suffix << 32 | <uint32_t>word) * 0x9E3779B97F4A7C15ULL >> 33) & self.mask
        cdef uint32_t left = self.mask  # a damaged table may have no free slot
        while left and self.grams[slot].suffix != FREE:
            if self.grams[slot].suffix == suffix and self.grams[slot].word == word:
                return slot
            slot, left = (slot + 1) & self.mask, left - 1
        return -1 - <int32_t>slot

    cdef double advance(self, const int32_t *word, int history, float *backoffs) noexcept nogil:
        """ln P(word[0] | up to `history` words before it).

        backoffs[k] holds the weight of the context of k + 1 words, and is moved on to the next word's.
        """
        cdef double score = 0
        cdef int k
        cdef int32_t slot = ROOT
        cdef float behind = 0, own
        history = min(history, self.order - 1)
        for k in range(history + 1):
            if k == 0 or slot >= 0:
                slot = self.probe(slot, (word - k)[0])
            if slot >= 0 and not isnan(self.grams[slot].probability):
                score = self.grams[slot].probability
            else:
                score += behind
            own = self.grams[slot].backoff if slot >= 0 else 0
            behind, backoffs[k] = backoffs[k], own
        return score

    def score(self, const int32_t[::1] offsets, const int32_t[::1] words):
        """Each word's score after those before it in its sentence."""
        require(offsets[offsets.shape[0] - 1] == words.shape[0], "offsets must end at the last word")
        result = np.empty(words.shape[0])
        cdef double[::1] scores = result
        cdef float backoffs[MAX_ORDER]
        cdef Py_ssize_t sentence, i
        with nogil:
            for sentence in range(offsets.shape[0] - 1):
                for i in range(offsets[sentence], offsets[sentence + 1]):
                    scores[i] = self.advance(&words[i], i - offsets[sentence], backoffs)
        return result

    def score_rows(self, const int32_t[:, ::1] grams):
        """The score of each row's last word. An id that the model lacks, such as -1, ends the history."""
        require(grams.shape[1] == self.order, "rows must be as long as the order")
        result = np.empty(grams.shape[0])
        cdef double[::1] scores = result
        cdef float backoffs[MAX_ORDER]
        cdef Py_ssize_t i
        with nogil:
            for i in range(grams.shape[0]):
                if self.order > 1:
                    self.advance(&grams[i, self.order - 2], self.order - 2, backoffs)
                scores[i] = self.advance(&grams[i, self.order - 1], self.order - 1, backoffs)
        return result


def build(orders, Py_ssize_t room):
    """The table of each order's (words [n, k], values [n, 2]), or None if it needs more than `room` entries."""
    array = np.full((1 << int(room + room // 3).bit_length(), 4), FREE, np.int32)
    cdef Table table = Table(array, len(orders))
    cdef Gram *grams = <Gram *>table.grams
    cdef const int32_t[:, ::1] words
    cdef const float[:, ::1] values
    cdef Py_ssize_t i, k
    cdef int32_t slot, suffix
    for words, values in orders:
        require(words.shape[0] == values.shape[0] and words.shape[1] and values.shape[1] == 2, "shapes differ")
        for i in range(words.shape[0]):
            slot = ROOT
            for k in range(words.shape[1] - 1, -1, -1):
                suffix, slot = slot, table.probe(slot, words[i, k])
                if slot < 0:
                    if room == 0:
                        return None
                    slot, room = -1 - slot, room - 1
                    grams[slot] = Gram(suffix, words[i, k], NAN, 0)
            grams[slot].probability, grams[slot].backoff = values[i, 0], values[i, 1]
    return array

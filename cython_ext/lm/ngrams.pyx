"""Back-off n-gram models in one hash table."""
cimport cython
from libc.math cimport NAN, isnan

from cython_ext.containers.checks cimport require
from cython_ext.containers.memo cimport RowMemo

import numpy as np

HIGHEST_ORDER = MAX_ORDER

cdef extern from *:
    void __builtin_prefetch(const void *) noexcept nogil

cdef enum:
    TOGETHER = 64  # n-grams whose entries are fetched from memory at the same time


cdef inline uint32_t first_slot(Table table, int32_t suffix, int32_t word) noexcept nogil:
    return ((<uint64_t>suffix << 32 | <uint32_t>word) * 0x9E3779B97F4A7C15ULL >> 33) & table.mask


cdef void fetch(Table table, const int32_t *ngrams, Py_ssize_t n, int last) noexcept nogil:
    """Brings into the processor's cache the entries that `advance` will look at for the word in column `last` of each
    n-gram. One look-up must wait for its suffix's entry, but those of different n-grams can overlap."""
    cdef int32_t slots[TOGETHER]
    cdef int32_t rows[TOGETHER]  # where the n-grams start whose suffixes have all been found
    cdef Py_ssize_t i, n_found
    cdef int column
    for i in range(n):
        slots[i] = ROOT
        rows[i] = i * table.order
    for column in reversed(range(last + 1)):
        for i in range(n):
            __builtin_prefetch(table.grams + first_slot(table, slots[i], ngrams[rows[i] + column]))
        n_found = 0
        for i in range(n):
            slots[n_found] = table.probe(slots[i], ngrams[rows[i] + column])
            rows[n_found] = rows[i]
            n_found += slots[n_found] >= 0
        n = n_found


@cython.final
cdef class Table:
    """Scores with an int32 array [2^k, 4] that `build` made."""

    def __cinit__(self, array, int order):
        cdef const int32_t[:, ::1] rows = array
        require(rows.shape[1] == 4 and rows.shape[0] and not rows.shape[0] & (rows.shape[0] - 1)
                and 0 < order <= MAX_ORDER, "this is no n-gram table")
        self.array = array
        self.order = order
        self.grams = <const Gram *>&rows[0, 0]
        self.mask = rows.shape[0] - 1

    def __reduce__(self):
        return Table, (self.array, self.order)

    cdef inline int32_t probe(self, int32_t suffix, int32_t word) noexcept nogil:
        """The n-gram's slot or, if it is absent, -1 minus the free slot where it would go."""
        cdef uint32_t slot = first_slot(self, suffix, word)
        cdef uint32_t left = self.mask  # a damaged table may have no free slot
        while left and self.grams[slot].suffix != FREE:
            if self.grams[slot].suffix == suffix and self.grams[slot].word == word:
                return slot
            slot = (slot + 1) & self.mask
            left -= 1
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
            behind = backoffs[k]
            backoffs[k] = own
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


@cython.final
cdef class NGramMemo(RowMemo):
    """Scores the last word of n-grams as long as the table's order. An id that the model lacks, such as -1, ends the
    history."""

    cdef Table table

    def __init__(self, Table table not None):
        super().__init__(table.order)
        self.table = table

    cdef int score_new(self) except -1 nogil:
        cdef int history = self.table.order - 1
        cdef float backoffs[MAX_ORDER]
        cdef const int32_t *word
        cdef double score
        cdef Py_ssize_t i
        cdef Py_ssize_t first = self.n_scored()
        for i in range(first, self.events.size):
            if (i - first) % TOGETHER == 0:
                fetch(self.table, self.events.get(i), min(self.events.size - i, TOGETHER), history - 1)
                fetch(self.table, self.events.get(i), min(self.events.size - i, TOGETHER), history)
            word = self.events.get(i) + history
            if history:
                self.table.advance(word - 1, history - 1, backoffs)
            score = self.table.advance(word, history, backoffs)
            self.add_scores(1)[0] = score
        return 0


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
                suffix = slot
                slot = table.probe(suffix, words[i, k])
                if slot < 0:
                    if room == 0:
                        return None
                    slot = -1 - slot
                    room -= 1
                    grams[slot] = Gram(suffix, words[i, k], NAN, 0)
            grams[slot].probability = values[i, 0]
            grams[slot].backoff = values[i, 1]
    return array

"""RIBES (Isozaki et al., 2010), with the word alignment of NTT's scorer."""
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp, pow
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport longest, require, require_ids

import numpy as np

cdef double ALPHA = 0.25  # the power of precision
cdef double BETA = 0.1    # the power of the brevity penalty


cdef struct Sentence:
    const int32_t *words
    int32_t size


cdef struct Anchor:  # the shortest n-gram from a word onwards in one direction that each sentence has just once
    int32_t context  # its words besides that one
    int32_t place    # of that word in the reference, or -1 if there is no such n-gram


cdef void extend_runs(int32_t word, Sentence other, int step, int32_t *runs) noexcept nogil:
    """runs[j] is how many words agree going back from the candidate's last word and from word j of the other
    sentence. Moves them on by one word, in the direction of `step`."""
    cdef int32_t k, j
    for k in range(other.size):
        j = other.size - 1 - k if step > 0 else k
        runs[j] = 0 if other.words[j] != word else 1 + (runs[j - step] if 0 <= j - step < other.size else 0)


cdef void find_anchors(Sentence candidate, Sentence reference, int step, int32_t *own_runs, int32_t *runs,
                       Anchor *anchors) noexcept nogil:
    """With context to the left if `step` is 1, and to the right if it is -1."""
    cdef int32_t k, i, j, best, place, rival
    for j in range(candidate.size):
        own_runs[j] = 0
    for j in range(reference.size):
        runs[j] = 0
    for k in range(candidate.size):
        i = k if step > 0 else candidate.size - 1 - k
        extend_runs(candidate.words[i], candidate, step, own_runs)
        extend_runs(candidate.words[i], reference, step, runs)
        best = rival = 0  # the longest run in the reference, and the longest anywhere else
        place = -1
        for j in range(reference.size):
            rival = max(rival, min(best, runs[j]))
            if runs[j] > best:
                best = runs[j]
                place = j
        for j in range(candidate.size):
            if j != i:
                rival = max(rival, own_runs[j])
        anchors[i] = Anchor(rival, place if best > rival else -1)


cdef double score(Sentence candidate, Sentence reference, Anchor *left, Anchor *right, int32_t *ranks) noexcept nogil:
    cdef int32_t i, j, n = 0
    cdef double rising = 0
    for i in range(candidate.size):
        if left[i].place >= 0 and (right[i].place < 0 or left[i].context <= right[i].context):
            ranks[n] = left[i].place
            n += 1
        elif right[i].place >= 0:
            ranks[n] = right[i].place
            n += 1
    if n < min(2, max(reference.size, 1)):
        return 0
    for i in range(n):
        for j in range(i + 1, n):
            rising += ranks[i] < ranks[j]
    cdef double kendall = rising / (n * (n - 1.0) / 2) if n > 1 else 1
    cdef double brevity = min(1.0, exp(1 - <double>reference.size / candidate.size))
    return kendall * pow(<double>n / candidate.size, ALPHA) * pow(brevity, BETA)


def ribes(const int32_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] r_offsets,
          const int32_t[::1] r_words, const int32_t[::1] sentences):
    """From 0 to 1, for each candidate i against reference sentences[i]."""
    cdef Py_ssize_t i, n = sentences.shape[0], most = max(longest(offsets), longest(r_offsets)) + 1
    require(offsets.shape[0] == n + 1, "each candidate needs a sentence id")
    require_ids(&sentences[0], n, r_offsets.shape[0] - 1)
    cdef double[::1] scores = np.empty(n)
    cdef int32_t[:, ::1] scratch = np.empty((4, 2 * most), np.int32)
    cdef Anchor *left = <Anchor *>&scratch[2, 0]
    cdef Anchor *right = <Anchor *>&scratch[3, 0]
    cdef Sentence candidate, reference
    for i in range(n):
        candidate = Sentence(&words[offsets[i]], offsets[i + 1] - offsets[i])
        reference = Sentence(&r_words[r_offsets[sentences[i]]], r_offsets[sentences[i] + 1] - r_offsets[sentences[i]])
        find_anchors(candidate, reference, 1, &scratch[0, 0], &scratch[1, 0], left)
        find_anchors(candidate, reference, -1, &scratch[0, 0], &scratch[1, 0], right)
        scores[i] = score(candidate, reference, left, right, &scratch[0, 0])
        PyErr_CheckSignals()
    return np.asarray(scores)

from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef enum:
    MAX_ORDER = 16
    ROOT = -1  # the suffix of a unigram
    FREE = -2


# An n-gram is its first word and the slot of its suffix, so a lookup extends leftwards from the predicted word.
cdef struct Gram:
    int32_t suffix
    int32_t word
    float probability  # natural log; NaN for a suffix that the model itself does not list
    float backoff


cdef class Table:
    cdef const Gram *grams
    cdef uint32_t mask
    cdef readonly int order
    cdef object array
    cdef int32_t probe(self, int32_t suffix, int32_t word) noexcept nogil
    cdef double advance(self, const int32_t *word, int history, float *backoffs) noexcept nogil

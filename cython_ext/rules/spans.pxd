from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool


cdef struct Span:  # of source words, counted within their sentence
    int32_t start
    int32_t end          # one past its last word
    int32_t root         # its one word whose head is outside it; -1 if it has several
    int32_t is_subtree   # it is the whole subtree of its root
    int32_t is_crossing  # the tree does not suggest it: it is a span only because it is short


cdef int add_spans(const int32_t *heads, int32_t n_words, int32_t short_spans, Pool *spans) except -1 nogil

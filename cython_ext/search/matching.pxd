from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from cython_ext.containers.interning cimport Sequences
from cython_ext.rules.limits cimport MAX_FLOATS, MAX_SLOTS, MAX_SOURCE
from cython_ext.rules.spans cimport Span

cdef enum:  # where the rules of a source side come from
    FROM_TABLE
    UNKNOWN_WORD     # passed through
    LEFT_HEADS       # a join of two neighbouring spans, of which the left one holds the root
    RIGHT_HEADS
    JOINED_SIBLINGS


cdef struct SourceSide:  # of some rules, with its words in their places in the sentence
    int32_t kind
    int32_t node  # of the table's trie
    int32_t size
    int32_t symbols[<int>MAX_SOURCE]  # a word's index in the sentence, or -1 minus the number of a slot


cdef struct Match:  # one way in which a source side covers a span
    int32_t span
    int32_t source_side
    int32_t n_slots
    int32_t n_floating
    int32_t slots[<int>MAX_SLOTS]      # spans
    int32_t floating[<int>MAX_FLOATS]  # spans that are subtrees
    int32_t anchors[<int>MAX_FLOATS]   # the source symbol that each of those hangs from


cdef class Matches:
    cdef vector[Span] spans  # by start, then by end
    cdef vector[SourceSide] source_sides
    cdef vector[Match] matches  # by span

    cdef const int32_t[::1] branches, branch_symbols, rule_offsets, words, heads
    cdef int32_t most_floating
    cdef vector[int32_t] first_spans  # of those that start at each word
    cdef vector[int32_t] span_ending  # for each end, the span from the current start, or -1
    cdef int32_t farthest  # end of such a span
    cdef vector[vector[Match]] found  # for each such span
    cdef int32_t first_span
    cdef Sequences side_numbers
    cdef Match match
    cdef SourceSide side

    cdef int find_spans(self, int32_t short_spans) except -1 nogil
    cdef int match_from(self, int32_t start) except -1 nogil
    cdef int32_t follow(self, int32_t node, int32_t symbol) noexcept nogil
    cdef bint anchor(self, int32_t at, bint is_complete) noexcept nogil
    cdef int walk(self, int32_t at, int32_t node) except -1 nogil
    cdef int walk_past(self, int32_t symbol, int32_t end, int32_t node) except -1 nogil
    cdef int add_joins(self, int32_t left) except -1 nogil
    cdef int add(self, Match match, SourceSide side) except -1 nogil

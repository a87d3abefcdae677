from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from cython_ext.rules.limits cimport MAX_FLOATS, MAX_SLOTS
from cython_ext.search.columns cimport TreeColumns
from cython_ext.search.matching cimport Match, Matches
from cython_ext.search.sides cimport TargetSides


cdef struct Application:  # of a target side at a match
    int32_t match
    int32_t side
    int32_t examples[<int>MAX_FLOATS]  # one for each floating subtree


cdef struct Example:  # the question where a floating subtree goes
    int32_t context
    int32_t inserted  # the subtree's root, in the sentence
    int32_t parent    # in the target side
    int32_t previous  # example of the same context, or -1


cdef struct Context:
    int32_t side
    int32_t first_row  # of its tree, in the columns
    int32_t slot_words[<int>MAX_SLOTS]  # the source word that each slot is linked to
    int32_t previous  # context of the same side, or -1
    int32_t last_example


cdef struct Position:
    int32_t before  # the symbol of the target side that the subtree goes before
    int32_t parent
    int32_t order   # rises from left to right
    double log_probability


cdef class FloatingSubtrees:
    cdef TargetSides sides
    cdef Matches matches
    cdef vector[Application] applications  # by match
    cdef vector[Example] examples
    cdef vector[Position] positions
    cdef vector[int32_t] first_positions  # of each example

    cdef vector[Context] contexts
    cdef vector[int32_t] last_contexts  # of each side
    cdef TreeColumns context_trees
    cdef readonly object questions

    cdef int apply(self, int32_t match, int32_t side) except -1 nogil
    cdef int32_t number_example(self, Example example) except -1 nogil
    cdef int32_t target_parent(self, int32_t side, int32_t anchor) noexcept nogil
    cdef int32_t number_context(self, const Match *match, int32_t side) except -1 nogil
    cdef Position position(self, const Example *example, int32_t left, int32_t right, bint is_left) noexcept nogil

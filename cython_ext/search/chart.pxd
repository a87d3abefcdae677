from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from cython_ext.containers.interning cimport Sequences
from cython_ext.search.hypergraph cimport MAX_CHILDREN, Hypergraph
from cython_ext.search.ranking cimport Entry, Ranked
from cython_ext.search.scoring cimport Scoring
from cython_ext.search.texts cimport Text


cdef struct Arc:  # an edge with a hypothesis in each slot, scored
    double score  # weighted, of this step alone
    int32_t edge
    int32_t next  # of the same hypothesis, or -1
    int32_t children[<int>MAX_CHILDREN]


cdef struct Hypothesis:  # the arcs of one span that have equal states; its scores and words are those of the best
    double inside     # the score of its best derivation
    double total      # with the estimate
    double stateless  # the part of `inside` that needs no state
    Text text
    int32_t twins
    int32_t arcs


cdef struct Stack:  # a span's hypotheses, best first
    int32_t first  # in `stacked`
    int32_t size


cdef struct Point:  # of a cube
    int32_t edge
    int32_t ranks[<int>MAX_CHILDREN]  # in the stack of each child of the bundle


cdef struct Cube:
    int32_t bundle
    int32_t frontier  # a heap of points, by their priors
    double surprise   # the most by which one of its points has scored over its prior


cdef struct Candidate:  # a point that was popped, and waits for its scores
    int32_t place
    int32_t cube
    int32_t twins
    double prior
    double stateless
    Text text


cdef struct Twins:  # the candidates of one span that have the same words
    int32_t n_popped
    int32_t n_stacked
    double best_stateless


cdef struct OpenSpan:  # one that is being filled; its *place* is its index among those
    int32_t span
    int32_t first_cube
    int32_t end_cube


cdef class Chart:
    cdef Hypergraph graph
    cdef Scoring scoring
    cdef const int32_t[::1] rule_offsets, rule_words
    cdef Py_ssize_t pop_limit, most_twins

    cdef vector[Arc] arcs
    cdef vector[Hypothesis] hypotheses
    cdef vector[Stack] stacks  # by span
    cdef vector[int32_t] stacked
    cdef vector[int32_t] goals  # the hypotheses of the whole sentence
    cdef vector[double] endings  # what `finish` adds to each, weighted

    # Of the spans that are being filled.
    cdef vector[OpenSpan] open_spans
    cdef vector[vector[Ranked]] open_hypotheses
    cdef vector[Cube] cubes
    cdef vector[Point] points
    cdef vector[Entry] heaps
    cdef vector[Candidate] candidates
    cdef vector[Twins] twins
    cdef vector[int32_t] key
    cdef Sequences texts, states
    cdef int32_t first_hypothesis

    cdef int fill(self) except -1 nogil
    cdef int open_span(self, int32_t span) except -1 nogil
    cdef int fill_open_spans(self) except -1 nogil
    cdef int pop_wave(self, int32_t place, Py_ssize_t most, bint is_first) except -1 nogil
    cdef int push(self, Cube *cube, Point point) except -1 nogil
    cdef int push_neighbours(self, Cube *cube, Point point) except -1 nogil
    cdef int propose(self, int32_t place, int32_t cube, Entry popped, bint always) except -1 nogil
    cdef int recombine(self, Py_ssize_t row) except -1 nogil
    cdef int close_span(self, int32_t place) except -1 nogil
    cdef int finish(self) except -1 nogil

from libc.stdint cimport int16_t, int32_t, int64_t
from libcpp.vector cimport vector

from cython_ext.rules.limits cimport MAX_FLOATS, MAX_SLOTS
from cython_ext.search.columns cimport TreeColumns
from cython_ext.search.floating cimport Application, FloatingSubtrees
from cython_ext.search.interrupts cimport Interrupts
from cython_ext.search.matching cimport Match, Matches
from cython_ext.search.ranking cimport Ranked
from cython_ext.search.sides cimport TargetSides

cdef enum:
    MAX_CHILDREN = MAX_SLOTS + MAX_FLOATS


cdef struct Edge:  # a rule with its floating subtrees in place, as slots
    double score  # weighted, of all that needs no state
    double prior  # with the estimate for its words
    double log_probability  # of the positions of its floating subtrees
    int32_t side
    int32_t bundle
    int16_t n_swapped  # pairs of floating subtrees that share a position out of source order
    int16_t children[<int>MAX_CHILDREN]  # for each slot, which of its bundle's children fills it


cdef struct Bundle:  # the edges of one match, best first
    int32_t span
    int32_t first_edge
    int32_t end_edge
    int32_t n_floating
    int32_t n_children
    int32_t children[<int>MAX_CHILDREN]  # spans: the match's slots, then its floating subtrees


cdef struct Placement:  # of the floating subtrees of an application, from left to right
    const Application *application
    int32_t n_swapped
    int32_t subtrees[<int>MAX_FLOATS]
    int32_t positions[<int>MAX_FLOATS]


cdef struct RootLabel:
    int32_t tag
    int32_t label  # 0 if the table has none


cdef class Hypergraph:
    cdef readonly vector[Edge] edges
    cdef readonly vector[Bundle] bundles
    cdef vector[int32_t] first_bundles  # of each span
    cdef readonly object rules

    cdef Matches matches
    cdef TargetSides sides
    cdef FloatingSubtrees floating
    cdef const int64_t[::1] label_keys, root_keys
    cdef const int32_t[::1] label_values
    cdef size_t pop_limit
    cdef bint reorder
    cdef object check_cancelled
    cdef Interrupts interrupts
    cdef TreeColumns columns
    cdef const Match *match
    cdef Placement placement
    cdef vector[Placement] placements
    cdef vector[Ranked] ranking
    cdef int64_t root_key  # the latest
    cdef vector[RootLabel] root_labels  # that were looked up with it

    cdef int add_bundles(self) except -1 nogil
    cdef int place(self, int32_t n_placed, int used) except -1 nogil
    cdef int add_bundle(self) except -1 nogil
    cdef Edge edge_of(self, const Placement *placement) noexcept nogil
    cdef int add_edge(self, const Placement *placement) except -1 nogil
    cdef int32_t root_label(self, int32_t source_root, int32_t tag, int32_t default) except -1 nogil
    cdef void add_scores(self, int32_t edge, double *scores) noexcept nogil

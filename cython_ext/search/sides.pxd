from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from cython_ext.search.columns cimport TreeColumns, Word, Writer, add_link, add_word, end_tree, start_tree
from cython_ext.search.matching cimport Matches, SourceSide

cdef extern from *:
    int lowest_bit "__builtin_ctz"(unsigned int) noexcept nogil


cdef struct Symbol:  # of a target side: a word or a slot
    Word word
    uint8_t links  # a bit for each source symbol
    uint8_t depth
    uint8_t start  # of its subtree
    uint8_t end


cdef struct TargetSide:
    int32_t source_side
    int32_t first_symbol
    int32_t size
    int32_t rule      # in the table, or -1
    bint is_inverted  # a join against the source's order
    double score      # weighted
    double estimate   # of what features will give its words


cdef struct ScoreColumns:  # of the scores that the search gives
    int32_t words
    int32_t rules
    int32_t unknown
    int32_t joined
    int32_t inverted
    int32_t crossing
    int32_t floats
    int32_t swapped_floats
    int32_t log_probability
    int32_t examples


cdef class TargetSides:
    cdef Matches matches
    cdef vector[Symbol] symbols
    cdef vector[TargetSide] sides
    cdef vector[int32_t] first_sides  # of each source side
    cdef ScoreColumns columns
    cdef const double[::1] weights

    cdef const int32_t[::1] offsets, words, tags, labels, heads, passed_words
    cdef const uint8_t[::1] links
    cdef const float[:, ::1] scores
    cdef int32_t n_symbols, unknown_tag, unknown_label
    cdef bint invert

    cdef int fetch_rules(self, stored) except -1
    cdef int add_sides(self, int32_t number) except -1 nogil
    cdef int read_rule(self, int32_t rule, const SourceSide *source) except -1 nogil
    cdef int add_symbol(self, int32_t word, int32_t head, uint8_t links) except -1 nogil
    cdef int add_side(self, int32_t source_side, int32_t rule, bint is_inverted) except -1 nogil
    cdef void add_scores(self, const TargetSide *side, double *scores) noexcept nogil


cdef inline int write_side(TreeColumns out, const Symbol *symbols, int32_t size, const int32_t *words) except -1 nogil:
    """Writes one tree. `words` has the index in the sentence of each source symbol; a negative one gets no links."""
    cdef int32_t i, word
    cdef unsigned int links
    cdef Writer writer
    start_tree(out, &writer, size)
    for i in range(size):
        add_word(&writer, symbols[i].word)
        links = symbols[i].links
        while links:
            word = words[lowest_bit(links)]
            if word >= 0:
                add_link(&writer, word)
            links &= links - 1
    return end_tree(out, &writer)

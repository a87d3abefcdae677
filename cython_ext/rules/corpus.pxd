cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t

cdef enum:
    MOST_WORDS = 100  # on a side of a pair: longer ones have poor links and many rules. A byte holds a position
    PADDING = 16      # words before the first and after the last, so that a stretch can be read with a fixed size

# Rules are extracted under two alignments at once. A set of alignments has bit 1 << alignment for each.
cdef enum:
    GIVEN = 0  # every link
    FIRM = 1   # the links that are not soft
    N_ALIGNMENTS = 2
    BOTH = 3   # a set


cdef struct Link:  # of a target word
    uint8_t source      # word
    uint8_t alignments  # the set of those that have it


cdef struct Word:  # of a target tree. Counting reads them in no order, so each lies in one cache line
    int32_t word
    int32_t tag
    int32_t label
    int8_t head  # within its sentence
    uint8_t has_more_links
    Link link    # its first; if it has none, one that no alignment has


cdef struct Pair:  # of trees
    int32_t n_source
    int32_t n_target
    const int32_t *source_heads
    const Word *target
    const int32_t *first_link  # a target word has links[first_link[word] : first_link[word + 1]]
    const Link *links


@cython.final
cdef class Corpus:
    # A *row* is the number of a word in the whole corpus.
    cdef readonly int32_t size
    cdef const int32_t[::1] source_offsets, source_words, source_heads, target_offsets, target_heads, first_link
    cdef Link[::1] links
    cdef object padded_target
    cdef Word *target
    cdef void fill_target(self, const int32_t[::1] words, const int32_t[::1] tags,
                          const int32_t[::1] labels) noexcept nogil


cdef inline Pair pair_of(Corpus corpus, int32_t number) noexcept nogil:
    cdef int32_t source_row = corpus.source_offsets[number]
    cdef int32_t target_row = corpus.target_offsets[number]
    return Pair(
        n_source=corpus.source_offsets[number + 1] - source_row,
        n_target=corpus.target_offsets[number + 1] - target_row,
        source_heads=&corpus.source_heads[source_row],
        target=&corpus.target[target_row],
        first_link=&corpus.first_link[target_row],
        links=&corpus.links[0],
    )

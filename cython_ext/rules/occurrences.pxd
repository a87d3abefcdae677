"""Rules as places in a corpus, and spelling their source sides out from there.

An *occurrence* is a phrase pair and its holes. It has one source side, and a target side for each *extension*: a way
to add unaligned target words at its edges. An occurrence with one extension chosen is an *instance* of a rule.

Spelling is the inner loop of counting. A processor cannot predict the end of a loop over three or four words, so it
works on a fixed number, in a buffer with room to spare.
"""
from libc.stdint cimport int8_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from cython_ext.rules.corpus cimport FIRM, GIVEN, N_ALIGNMENTS, Corpus
from cython_ext.rules.limits cimport MAX_SLOTS, MAX_SOURCE, SLOT

cdef extern from *:
    int trailing_zeros "__builtin_ctz"(unsigned int) noexcept nogil

cdef enum:
    NO_SYMBOL = -1     # after a side's last symbol
    MOST_ADDED = 2     # unaligned target words that a rule may add at its edges, in all
    N_EXTENSIONS = 6   # ways to do that


cdef struct Extent:  # of a phrase pair
    uint8_t start  # source words
    uint8_t end
    uint8_t low    # target words
    uint8_t high


cdef struct Phrase:  # a phrase pair
    Extent extent
    int8_t top  # its target word nearest the root. A slot takes that word's tag, label and head


cdef struct Occurrence:
    int32_t source_row  # where its pair starts
    int32_t target_row
    Extent extent
    # In source order. One that leaves no slot has -1 for its top. One that is absent is also empty, and at the end.
    Phrase[MAX_SLOTS] holes
    uint16_t alignments  # for each extension, in N_ALIGNMENTS bits, the set under which it is a rule


cdef extern from *:
    """
    typedef struct {
        uint64_t pair : 10, phrase : 14;
        int64_t first_hole : 12;
        uint64_t second_hole : 14, slots : 2, alignments : 12;
    } PackedOccurrence;
    """
    # An occurrence as it waits on disk, in 8 bytes. A pair has at most two phrase pairs for each start and end.
    ctypedef struct PackedOccurrence:
        int32_t pair         # within its chunk
        int32_t phrase       # among the pair's phrase pairs
        int32_t first_hole   # counted from `phrase`; 0 if there is none
        int32_t second_hole  # counted from the first hole; likewise
        int32_t slots        # a bit for each hole that leaves one
        int32_t alignments


cdef enum:
    MOST_PAIRS = 1 << 10  # in a chunk


cdef struct Candidate:  # a rule that the table may keep
    Occurrence example  # of its commonest variant, under one alignment
    int32_t count       # of the pairs that have it
    int32_t source_count
    int32_t is_soft     # only the firm alignment gives it


cdef struct Spelling:  # of a source side
    int32_t length
    int32_t[2 * MAX_SOURCE + 2] symbols


# The extensions add (0, 0), (0, 1), (0, 2), (1, 0), (1, 1) and (2, 0) words.
cdef inline int added_left(int extension) noexcept nogil:
    return (<const char *>b"\0\0\0\1\1\2")[extension]


cdef inline int added_right(int extension) noexcept nogil:
    return (<const char *>b"\0\1\2\0\1\0")[extension]


cdef inline Occurrence extended(const Occurrence *occurrence, int extension) noexcept nogil:
    """The instance, as an occurrence whose only extension adds nothing."""
    cdef Occurrence rule = occurrence[0]
    rule.extent.low -= added_left(extension)
    rule.extent.high += added_right(extension)
    rule.alignments = occurrence.alignments >> N_ALIGNMENTS * extension & (1 << N_ALIGNMENTS) - 1
    return rule


cdef inline int first_alignment(const Occurrence *rule) noexcept nogil:
    return GIVEN if rule.alignments >> GIVEN & 1 else FIRM


cdef inline Phrase no_hole(Extent around) noexcept nogil:
    cdef Phrase hole
    hole.extent = Extent(around.end, around.end, around.high, around.high)
    hole.top = -1
    return hole


cdef inline void set_hole(Phrase *hole, Extent around, const Phrase *phrase, bint is_present,
                          bint leaves_slot) noexcept nogil:
    hole.extent = phrase.extent if is_present else no_hole(around).extent
    hole.top = phrase.top if leaves_slot else -1


cdef inline void unpack(Corpus corpus, PackedOccurrence packed, int32_t pair, const Phrase *phrases,
                        Occurrence *out) noexcept nogil:
    """`phrases` are those of its pair."""
    cdef const Phrase *phrase = &phrases[packed.phrase]
    cdef const Phrase *first = phrase + packed.first_hole
    cdef const Phrase *second = first + packed.second_hole
    out.source_row = corpus.source_offsets[pair]
    out.target_row = corpus.target_offsets[pair]
    out.extent = phrase.extent
    out.alignments = packed.alignments
    set_hole(&out.holes[0], phrase.extent, first, packed.first_hole != 0, packed.slots & 1)
    set_hole(&out.holes[1], phrase.extent, second, packed.second_hole != 0, packed.slots >> 1)


cdef inline bint has_slot(const Phrase *hole) noexcept nogil:
    return hole.top >= 0


cdef inline int32_t source_symbol(const Occurrence *rule, int32_t word) noexcept nogil:
    """The index in the source side of this word, or of the slot for the hole that starts with it."""
    cdef int32_t index = word - rule.extent.start
    cdef const Phrase *hole
    cdef int i
    for i in range(MAX_SLOTS):
        hole = &rule.holes[i]
        index -= (word >= hole.extent.end) * (hole.extent.end - hole.extent.start - has_slot(hole))
    return index


cdef inline void append_words(Spelling *side, const int32_t *words, int32_t start, int32_t end) noexcept nogil:
    memcpy(&side.symbols[side.length], &words[start], (MAX_SOURCE + 1) * sizeof(int32_t))
    side.length += end - start


cdef inline void append_slot(Spelling *side, const Phrase *hole) noexcept nogil:
    side.symbols[side.length] = SLOT
    side.length += has_slot(hole)


cdef inline void finish(Spelling *side) noexcept nogil:
    memset(&side.symbols[side.length], NO_SYMBOL, (MAX_SOURCE + 1) * sizeof(int32_t))


cdef inline void spell_source(Corpus corpus, const Occurrence *rule, Spelling *side) noexcept nogil:
    """Words and SLOTs."""
    cdef const int32_t *words = &corpus.source_words[rule.source_row]
    cdef const Phrase *first = &rule.holes[0]
    cdef const Phrase *second = &rule.holes[1]
    side.length = 0
    append_words(side, words, rule.extent.start, first.extent.start)
    append_slot(side, first)
    append_words(side, words, first.extent.end, second.extent.start)
    append_slot(side, second)
    append_words(side, words, second.extent.end, rule.extent.end)
    finish(side)

"""Finding the rules of aligned trees, as Chiang (2007) does, but over the spans of `spans.pyx`.

A phrase pair is a source span and the target words that translate it and nothing else. A rule is a phrase pair with
up to two smaller ones cut out. Each of those holes leaves a slot or, if it could float back in, nothing.

Both alignments are served by one walk: each test gives the set of alignments under which it holds.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport Pool, claim, release
from cython_ext.containers.records cimport hand_over
from cython_ext.rules.corpus cimport BOTH, FIRM, GIVEN, MOST_WORDS, N_ALIGNMENTS, Corpus, Link, Pair, pair_of
from cython_ext.rules.limits cimport MAX_SLOTS, MAX_SOURCE, MAX_TARGET
from cython_ext.rules.occurrences cimport (
    MOST_ADDED, MOST_PAIRS, N_EXTENSIONS, Extent, PackedOccurrence, Phrase, added_left, added_right)
from cython_ext.rules.spans cimport Span, add_spans

import numpy as np

from cython_ext.trees.shape import top_down

cdef enum:
    WITH_SLOTS = 5      # source symbols in a rule that has slots
    MOST_UNLINKED = 2   # source words in a rule that has no link
    EVERY_EXTENSION = 0b010101010101  # times a set of alignments: that set for each extension

LONGEST_SOURCE = MAX_SOURCE
LONGEST_TARGET = MAX_TARGET
LARGEST_CHUNK = MOST_PAIRS
ROOTS = np.dtype([("source", "i4"), ("target", "i4"), ("count", "i4")])


cdef struct Reach:  # of a word's links, on the other side. With no link, `high` is 0
    int32_t low
    int32_t high


cdef struct Alignment:
    Reach[MOST_WORDS] of_source
    Reach[MOST_WORDS] of_target
    int32_t[MOST_WORDS + 1] linked_before  # how many source words before this one have a link


cdef struct PhrasePair:  # with all that the making of rules asks of it
    int32_t number  # in its pair
    Extent extent  # its target starts and ends with a linked word
    int32_t top    # the target word nearest the root
    int alignments
    int extensions  # as in Occurrence.alignments
    int32_t[N_ALIGNMENTS] n_linked  # source words
    # It can float under these alignments: it is a whole source subtree, whose head is linked to that of `top`.
    int can_float
    int32_t source_head
    int32_t left_dependent   # the nearest target words outside it that have their heads in it
    int32_t right_dependent


cdef struct Roots:  # of a phrase pair with one on each side
    int32_t source  # rows of the corpus
    int32_t target
    int32_t count   # of the alignments that give it


cdef inline void widen(Reach *reach, int32_t low, int32_t high) noexcept nogil:
    reach.low = min(reach.low, low)
    reach.high = max(reach.high, high)


cdef void read_alignment(const Pair *pair, int which, Alignment *alignment) noexcept nogil:
    cdef const Link *link
    cdef int32_t word, index
    for word in range(pair.n_source):
        alignment.of_source[word] = Reach(MOST_WORDS, 0)
    for word in range(pair.n_target):
        alignment.of_target[word] = Reach(MOST_WORDS, 0)
        for index in range(pair.first_link[word], pair.first_link[word + 1]):
            link = &pair.links[index]
            if link.alignments >> which & 1:
                widen(&alignment.of_source[link.source], word, word + 1)
                widen(&alignment.of_target[word], link.source, link.source + 1)
    alignment.linked_before[0] = 0
    for word in range(pair.n_source):
        alignment.linked_before[word + 1] = alignment.linked_before[word] + (alignment.of_source[word].high > 0)


cdef Reach translation_of(const Alignment *alignment, const Span *span) noexcept nogil:
    """The span's target words; none if one of them has a link to another source word."""
    cdef Reach target = Reach(MOST_WORDS, 0)
    cdef Reach back = Reach(span.start, span.end)
    cdef int32_t word
    for word in range(span.start, span.end):
        widen(&target, alignment.of_source[word].low, alignment.of_source[word].high)
    for word in range(target.low, target.high):
        widen(&back, alignment.of_target[word].low, alignment.of_target[word].high)
    return target if back.low == span.start and back.high == span.end else Reach(MOST_WORDS, 0)


cdef int alignments_linking(const Pair *pair, int32_t source, int32_t target) noexcept nogil:
    cdef int32_t index
    if target >= 0:
        for index in range(pair.first_link[target], pair.first_link[target + 1]):
            if pair.links[index].source == source:
                return pair.links[index].alignments
    return 0


# Sets of extensions, under both alignments, by how many words they may add: entry 0 for fewer than none, and so on.
cdef int[MOST_ADDED + 2] ON_THE_LEFT, ON_THE_RIGHT, IN_ALL


cdef void tabulate_extensions() noexcept nogil:
    cdef int most, extension, bits
    for most in range(MOST_ADDED + 1):
        for extension in range(N_EXTENSIONS):
            bits = BOTH << N_ALIGNMENTS * extension
            ON_THE_LEFT[most + 1] |= bits * (added_left(extension) <= most)
            ON_THE_RIGHT[most + 1] |= bits * (added_right(extension) <= most)
            IN_ALL[most + 1] |= bits * (added_left(extension) + added_right(extension) <= most)


tabulate_extensions()


cdef inline int entry_for(int32_t n_words) noexcept nogil:
    return max(min(n_words, <int>MOST_ADDED) + 1, 0)


cdef inline int extensions_within(int32_t left, int32_t right) noexcept nogil:
    return ON_THE_LEFT[entry_for(left)] & ON_THE_RIGHT[entry_for(right)]


cdef inline int extensions_up_to(int32_t n_words) noexcept nogil:
    return IN_ALL[entry_for(n_words)]


cdef int32_t unaligned_run(const Pair *pair, const Alignment *alignment, int32_t word, int32_t step) noexcept nogil:
    """How many target words from this one on have no link, up to MOST_ADDED."""
    cdef int32_t n = 0
    while n < MOST_ADDED and 0 <= word < pair.n_target and not alignment.of_target[word].high:
        n += 1
        word += step
    return n


cdef void prepare_to_float(const Pair *pair, const Span *span, PhrasePair *phrase) noexcept nogil:
    cdef int32_t word
    phrase.source_head = pair.source_heads[span.root]
    phrase.can_float = alignments_linking(pair, phrase.source_head, pair.target[phrase.top].head)
    phrase.left_dependent = -1
    phrase.right_dependent = pair.n_target
    for word in range(phrase.extent.low):
        if phrase.extent.low <= pair.target[word].head < phrase.extent.high:
            phrase.left_dependent = word
    for word in reversed(range(phrase.extent.high, pair.n_target)):
        if phrase.extent.low <= pair.target[word].head < phrase.extent.high:
            phrase.right_dependent = word


cdef inline int extensions_without(const PhrasePair *phrase, const PhrasePair *hole) noexcept nogil:
    """Those under which the hole may leave no slot: its head is in the phrase pair, and nothing hangs from it."""
    if not (hole.can_float and phrase.extent.start <= hole.source_head < phrase.extent.end):
        return 0
    cdef int32_t left = phrase.extent.low - hole.left_dependent - 1
    cdef int32_t right = hole.right_dependent - phrase.extent.high
    return hole.can_float * EVERY_EXTENSION & extensions_within(left, right)


cdef inline bint holds_head_of(const PhrasePair *one, const PhrasePair *other) noexcept nogil:
    return one.extent.start <= other.source_head < one.extent.end


cdef inline int32_t source_size(const PhrasePair *phrase) noexcept nogil:
    return phrase.extent.end - phrase.extent.start


cdef inline int32_t target_size(const PhrasePair *phrase) noexcept nogil:
    return phrase.extent.high - phrase.extent.low


cdef struct Remainder:  # of a phrase pair, once its holes are cut out
    int32_t phrase  # as in PackedOccurrence, as are the next three
    int32_t[MAX_SLOTS] holes
    int slots
    int extensions
    int32_t n_source  # words
    int32_t n_target
    int32_t n_slots
    int32_t[N_ALIGNMENTS] n_linked


cdef inline Remainder whole(const PhrasePair *phrase) noexcept nogil:
    cdef Remainder rest
    cdef int i
    rest.phrase = phrase.number
    for i in range(MAX_SLOTS):
        rest.holes[i] = 0
    rest.slots = 0
    rest.extensions = phrase.extensions
    rest.n_source = source_size(phrase)
    rest.n_target = target_size(phrase)
    rest.n_slots = 0
    for i in range(N_ALIGNMENTS):
        rest.n_linked[i] = phrase.n_linked[i]
    return rest


cdef inline Remainder cut(Remainder rest, int which, const PhrasePair *hole, bint leaves_slot) noexcept nogil:
    cdef int alignment
    rest.holes[which] = hole.number - rest.phrase - rest.holes[0]
    rest.slots |= leaves_slot << which
    rest.extensions &= hole.alignments * EVERY_EXTENSION
    rest.n_source -= source_size(hole)
    rest.n_target -= target_size(hole)
    rest.n_slots += leaves_slot
    for alignment in range(N_ALIGNMENTS):
        rest.n_linked[alignment] -= hole.n_linked[alignment]
    return rest


cdef inline Remainder floated(Remainder rest, int which, const PhrasePair *hole, int extensions) noexcept nogil:
    rest = cut(rest, which, hole, False)
    rest.extensions &= extensions
    return rest


cdef inline int extensions_allowed(const Remainder *rest) noexcept nogil:
    """Those under which it is within the limits of a rule."""
    cdef int extensions = rest.extensions & extensions_up_to(MAX_TARGET - rest.n_target - rest.n_slots)
    cdef int32_t most_words = WITH_SLOTS - rest.n_slots if rest.n_slots else MAX_SOURCE
    cdef bint needs_link = (rest.n_source > MOST_UNLINKED) | (rest.n_slots == 0)
    cdef int alignment
    for alignment in range(N_ALIGNMENTS):
        extensions &= ~((needs_link & (rest.n_linked[alignment] == 0)) * EVERY_EXTENSION << alignment)
    return extensions * ((0 < rest.n_source) & (rest.n_source <= most_words))


cdef inline PackedOccurrence pack(Remainder rest) noexcept nogil:
    cdef PackedOccurrence packed
    packed.pair = 0
    packed.phrase = rest.phrase
    packed.first_hole = rest.holes[0]
    packed.second_hole = rest.holes[1]
    packed.slots = rest.slots
    packed.alignments = extensions_allowed(&rest)
    return packed


@cython.final
cdef class Extractor:
    cdef Corpus corpus
    cdef const int32_t[::1] depths  # of target words
    cdef int32_t short_spans
    cdef Pool occurrences, all_phrases, roots  # of all pairs
    cdef int32_t number  # of the current pair, to which the rest belong
    cdef Pair pair
    cdef Alignment[N_ALIGNMENTS] alignments
    cdef Pool spans, phrases
    cdef int32_t[MOST_WORDS + 1] first_phrase  # that starts at this source word or later

    def __cinit__(self, Corpus corpus not None, int32_t short_spans):
        self.corpus = corpus
        self.depths = top_down(corpus.target_offsets, corpus.target_heads)[1]
        self.short_spans = short_spans

    def __dealloc__(self):
        release(&self.occurrences)
        release(&self.all_phrases)
        release(&self.roots)
        release(&self.spans)
        release(&self.phrases)

    cdef int extract(self, int32_t number) except -1 nogil:
        cdef int32_t index
        self.number = number
        self.pair = pair_of(self.corpus, number)
        self.find_phrase_pairs()
        for index in range(self.first_phrase[self.pair.n_source]):
            self.add_rules_of(<PhrasePair *>self.phrases.data + index)
        return 0

    cdef int find_phrase_pairs(self) except -1 nogil:
        """They come in the order of their spans."""
        cdef const Span *span
        cdef Reach given, firm
        cdef Py_ssize_t index
        self.spans.used = 0
        self.phrases.used = 0
        self.first_phrase[0] = 0
        add_spans(self.pair.source_heads, self.pair.n_source, self.short_spans, &self.spans)
        for index in range(N_ALIGNMENTS):
            read_alignment(&self.pair, index, &self.alignments[index])
        for index in range(self.spans.used // <Py_ssize_t>sizeof(Span)):
            span = <Span *>self.spans.data + index
            given = translation_of(&self.alignments[GIVEN], span)
            firm = translation_of(&self.alignments[FIRM], span)
            if given.low == firm.low and given.high == firm.high:
                self.add_phrase_pair(span, given, BOTH)
            else:
                self.add_phrase_pair(span, given, 1 << GIVEN)
                self.add_phrase_pair(span, firm, 1 << FIRM)
            self.first_phrase[span.start + 1] = self.phrases.used // sizeof(PhrasePair)
        return 0

    cdef int add_phrase_pair(self, const Span *span, Reach target, int alignments) except -1 nogil:
        if not target.high:
            return 0
        cdef PhrasePair *phrase = <PhrasePair *>claim(&self.phrases, sizeof(PhrasePair))
        cdef const int32_t *depths = &self.depths[self.corpus.target_offsets[self.number]]
        cdef const Alignment *alignment
        cdef int32_t word, which, left, right
        phrase.number = phrase - <PhrasePair *>self.phrases.data
        phrase.extent = Extent(span.start, span.end, target.low, target.high)
        phrase.alignments = alignments
        phrase.top = target.low
        for word in range(target.low, target.high):
            if depths[word] < depths[phrase.top]:
                phrase.top = word
        cdef Phrase *kept = <Phrase *>claim(&self.all_phrases, sizeof(Phrase))
        kept.extent = phrase.extent
        kept.top = phrase.top
        phrase.extensions = 0
        for which in range(N_ALIGNMENTS):
            alignment = &self.alignments[which]
            phrase.n_linked[which] = alignment.linked_before[span.end] - alignment.linked_before[span.start]
            left = unaligned_run(&self.pair, alignment, target.low - 1, -1)
            right = unaligned_run(&self.pair, alignment, target.high, 1)
            phrase.extensions |= extensions_within(left, right) & (alignments & 1 << which) * EVERY_EXTENSION
        phrase.can_float = 0
        phrase.source_head = -1
        if span.is_subtree:
            prepare_to_float(&self.pair, span, phrase)
        if span.root >= 0:
            self.add_roots(span, phrase)
        return 0

    cdef int add_roots(self, const Span *span, const PhrasePair *phrase) except -1 nogil:
        cdef int32_t word
        cdef int32_t n_roots = 0
        for word in range(phrase.extent.low, phrase.extent.high):
            n_roots += not phrase.extent.low <= self.pair.target[word].head < phrase.extent.high
        if n_roots == 1:
            (<Roots *>claim(&self.roots, sizeof(Roots)))[0] = Roots(
                source=self.corpus.source_offsets[self.number] + span.root,
                target=self.corpus.target_offsets[self.number] + phrase.top,
                count=2 if phrase.alignments == BOTH else 1,
            )
        return 0

    cdef int add_rules_of(self, const PhrasePair *phrase) except -1 nogil:
        """With no hole, with each one, and with each two."""
        cdef Remainder uncut = whole(phrase)
        cdef Remainder with_slot, without
        cdef const PhrasePair *hole
        cdef int32_t start, index
        self.add_rule(pack(uncut))
        for start in range(phrase.extent.start, min(phrase.extent.end, phrase.extent.start + MAX_SOURCE + 1)):
            for index in range(self.first_phrase[start], self.first_phrase[start + 1]):
                hole = <PhrasePair *>self.phrases.data + index
                if hole.extent.end > phrase.extent.end:
                    break
                if hole == phrase or not hole.alignments & phrase.alignments:
                    continue
                with_slot = cut(uncut, 0, hole, True)
                self.add_rule(pack(with_slot))
                self.add_second_holes(phrase, hole, &with_slot)
                if hole.can_float:
                    without = floated(uncut, 0, hole, extensions_without(phrase, hole))
                    if without.extensions:
                        self.add_rule(pack(without))
                        self.add_second_holes(phrase, hole, &without)
        return 0

    cdef int add_second_holes(self, const PhrasePair *phrase, const PhrasePair *first,
                              const Remainder *rest) except -1 nogil:
        cdef const PhrasePair *hole
        cdef int32_t start, index
        cdef int32_t most_words = WITH_SLOTS - 1 if rest.n_slots else MAX_SOURCE
        cdef int32_t room = most_words - (first.extent.start - phrase.extent.start)  # between the holes
        for start in range(first.extent.end, min(phrase.extent.end, first.extent.end + room + 1)):
            for index in range(self.first_phrase[start], self.first_phrase[start + 1]):
                hole = <PhrasePair *>self.phrases.data + index
                if hole.extent.end > phrase.extent.end:
                    break
                if rest.n_source - source_size(hole) > most_words or not rest.n_slots and holds_head_of(hole, first):
                    continue
                if not (rest.n_slots and start == first.extent.end):  # two slots side by side
                    self.add_rule(pack(cut(rest[0], 1, hole, True)))
                if hole.can_float and not holds_head_of(first, hole):
                    self.add_rule(pack(floated(rest[0], 1, hole, extensions_without(phrase, hole))))
        return 0

    cdef inline int add_rule(self, PackedOccurrence rule) except -1 nogil:
        """If it is one. Writing it and taking it back is cheaper than a branch that cannot be predicted."""
        rule.pair = self.number
        (<PackedOccurrence *>claim(&self.occurrences, sizeof(PackedOccurrence)))[0] = rule
        self.occurrences.used -= (rule.alignments == 0) * sizeof(PackedOccurrence)
        return 0


def find_occurrences(Corpus corpus not None, int32_t short_spans):
    """The rules of a chunk of pairs: their packed occurrences; the phrase pairs that those refer to, with offsets
    that cut them into pairs; and an array of type ROOTS."""
    require(corpus.size <= MOST_PAIRS, "a chunk has too many pairs")
    cdef Extractor extractor = Extractor(corpus, short_spans)
    cdef int64_t[::1] offsets = np.zeros(corpus.size + 1, np.int64)
    cdef int32_t number
    with nogil:
        for number in range(corpus.size):
            extractor.extract(number)
            offsets[number + 1] = extractor.all_phrases.used // sizeof(Phrase)
    return (
        hand_over(&extractor.occurrences, np, f"V{sizeof(PackedOccurrence)}"),
        hand_over(&extractor.all_phrases, np, f"V{sizeof(Phrase)}"),
        np.asarray(offsets),
        hand_over(&extractor.roots, np, ROOTS),
    )

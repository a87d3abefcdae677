"""Counting rules, one source side at a time, as Moses's `score` does.

A rule is its source and target symbols, and counts once in each pair that has it. Its *variants* differ in the tags,
labels, heads or links of the target side; the table has the commonest. Sides are told apart by 64-bit hashes.
"""
cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t

from cython_ext.containers.checks cimport require
from cython_ext.containers.keys cimport AHEAD, KeyTable, find_key, number_key, prefetch_key, reset_keys
from cython_ext.containers.pools cimport Pool, claim, release
from cython_ext.containers.records cimport hand_over, records_of
from cython_ext.rules.corpus cimport GIVEN, N_ALIGNMENTS, Corpus, Word
from cython_ext.rules.limits cimport MAX_SLOTS, MAX_TARGET
from cython_ext.rules.occurrences cimport (
    MOST_ADDED, Candidate, Extent, Occurrence, added_left, added_right, extended, has_slot, no_hole, source_symbol,
    trailing_zeros)
from cython_ext.rules.pruning cimport Leaders, cutoff, offer
from cython_ext.rules.targets cimport Forest, Gap, Layout, Node, build_forest, layout_of, prefetch_target, word_of

import numpy as np

CANDIDATE = np.dtype(f"V{sizeof(Candidate)}")

cdef enum:
    COUNT_MASK = 15  # the low bits of a target side's hash, which hold a count on the way to `count_targets`

# The hash of a target side is a polynomial in BASE, so that a word is added at either edge in one step.
cdef uint64_t BASE = 0xD6E8FEB86659FD93
cdef uint64_t[MAX_TARGET + MOST_ADDED + 1] POWERS
POWERS[0] = 1
for exponent in range(MAX_TARGET + MOST_ADDED):
    POWERS[exponent + 1] = POWERS[exponent] * BASE


cdef struct TargetHashes:  # of an occurrence's target sides, in parts
    uint64_t[MOST_ADDED + 1] left  # of so many words added on the left
    uint64_t[MOST_ADDED + 1] rest  # of the symbols after those, with so many added on the right


cdef inline uint64_t term(int32_t symbol, int32_t index) noexcept nogil:
    return <uint32_t>symbol * POWERS[index + 1]


cdef inline void hash_targets(Corpus corpus, const Occurrence *occurrence, TargetHashes *hashes) noexcept nogil:
    """A slot's symbol is negative, and tells its index in the source side."""
    cdef const Word *words = &corpus.target[occurrence.target_row]
    cdef Layout layout = layout_of(occurrence)
    cdef const Gap *gap
    cdef uint64_t core = 0
    cdef int32_t i, slot
    for i in range(layout.length):
        core += term(words[word_of(&layout, i)].word, i)
    for i in range(MAX_SLOTS):
        gap = &layout.gaps[i]
        slot = -1 - source_symbol(occurrence, gap.hole.extent.start)
        core += has_slot(gap.hole) * (term(slot, gap.index) - term(words[gap.hole.extent.high - 1].word, gap.index))
    hashes.left[0] = 0
    hashes.rest[0] = core
    for i in range(MOST_ADDED):
        hashes.left[i + 1] = term(words[occurrence.extent.low - 1 - i].word, 0) + BASE * hashes.left[i]
        hashes.rest[i + 1] = hashes.rest[i] + term(words[occurrence.extent.high + i].word, layout.length + i)


cdef inline uint64_t hash_of(const TargetHashes *hashes, int extension) noexcept nogil:
    cdef int left = added_left(extension)
    return (hashes.left[left] + POWERS[left] * hashes.rest[added_right(extension)]) & ~<uint64_t>COUNT_MASK


cdef inline uint64_t mixed(uint64_t state, uint64_t value) noexcept nogil:
    return (state ^ state >> 29 ^ value) * BASE


cdef inline void hash_variants(const Forest *forest, uint64_t *hashes) noexcept nogil:
    """Under each alignment."""
    cdef uint64_t shape = mixed(0, 1 + forest.is_loose)
    cdef uint64_t[N_ALIGNMENTS] links = [0, 0]
    cdef const Node *node
    cdef int32_t i, alignment
    for i in range(forest.length):
        node = &forest.nodes[i]
        shape = mixed(mixed(shape, <uint64_t>node.tag << 32 | <uint32_t>node.label), node.head + 1)
        for alignment in range(N_ALIGNMENTS):
            links[alignment] = links[alignment] << 7 | node.links[alignment]
    for alignment in range(N_ALIGNMENTS):
        hashes[alignment] = mixed(shape, links[alignment])


cdef inline uint64_t place_in_pair(const Occurrence *rule) noexcept nogil:
    """By alignment, span and holes; then by the words added on the left and on the right; then by slots dropped."""
    cdef uint64_t place = rule.alignments
    cdef int i
    place = (place << 7 | rule.extent.start) << 7 | rule.extent.end
    for i in range(MAX_SLOTS):
        place = (place << 7 | rule.holes[i].extent.start) << 7 | rule.holes[i].extent.end
    place = (place << 7 | 127 - rule.extent.low) << 7 | rule.extent.high
    for i in reversed(range(MAX_SLOTS)):
        place = place << 1 | (not has_slot(&rule.holes[i]))
    return place


cdef inline bint is_before(const Occurrence *one, const Occurrence *other) noexcept nogil:
    """The order of the corpus, for instances under one alignment each. It settles all ties."""
    if one.target_row != other.target_row:
        return one.target_row < other.target_row
    return place_in_pair(one) < place_in_pair(other)


cdef struct Instance:  # of a rule
    int32_t occurrence
    int32_t extension
    int32_t rule


cdef struct Tally:  # of a rule of the current source side
    uint64_t target  # hash
    int32_t count
    int32_t latest_pair  # its row
    int32_t n_instances
    int alignments   # under which it was seen
    bint is_intact   # it was seen with nothing cut out
    bint is_candidate
    int32_t first_variant  # of a candidate, as is the next
    int32_t best_variant


cdef struct Variant:
    Occurrence example  # its first instance
    int32_t rule
    int32_t weight


cdef inline bint is_better(const Variant *one, const Variant *other) noexcept nogil:
    if one.weight != other.weight:
        return one.weight > other.weight
    return is_before(&one.example, &other.example)


@cython.final
cdef class Counter:
    cdef Corpus corpus
    cdef int32_t least_count
    cdef const Occurrence *last  # of the bucket
    cdef Pool candidates, candidate_targets, seen_targets  # of all source sides
    cdef const Occurrence *occurrences  # of the current source side, to which the rest belong
    cdef KeyTable rule_numbers, variant_numbers
    cdef Pool instances, tallies, variants, order

    def __cinit__(self, Corpus corpus not None, int32_t least_count):
        self.corpus = corpus
        self.least_count = least_count

    def __dealloc__(self):
        release(&self.candidates)
        release(&self.candidate_targets)
        release(&self.seen_targets)
        release(&self.rule_numbers.entries)
        release(&self.variant_numbers.entries)
        release(&self.instances)
        release(&self.tallies)
        release(&self.variants)
        release(&self.order)

    cdef inline Tally *tally(self, Py_ssize_t rule) noexcept nogil:
        return <Tally *>self.tallies.data + rule

    cdef inline Variant *variant(self, Py_ssize_t number) noexcept nogil:
        return <Variant *>self.variants.data + number

    cdef int count_source(self, const Occurrence *occurrences, int32_t n) except -1 nogil:
        """Given all occurrences of one source side, in the order of their pairs."""
        cdef int32_t index
        self.occurrences = occurrences
        self.instances.used = 0
        self.tallies.used = 0
        reset_keys(&self.rule_numbers, min(n, 1024) * 4)
        for index in range(n):
            self.count_occurrence(index)
        cdef int32_t source_count = self.add_seen_targets()
        if self.choose_candidates():
            self.count_variants()
            self.choose_variants()
            self.add_candidates(source_count)
        return 0

    cdef inline int count_occurrence(self, int32_t index) except -1 nogil:
        cdef const Occurrence *occurrence = &self.occurrences[index]
        cdef const Occurrence *later = occurrence + min(<Py_ssize_t>AHEAD, self.last - occurrence)
        prefetch_target(self.corpus, later)
        cdef TargetHashes hashes
        cdef Tally *tally
        cdef int32_t extension, rule
        cdef unsigned int to_do = occurrence.alignments
        hash_targets(self.corpus, occurrence, &hashes)
        while to_do:
            extension = trailing_zeros(to_do) // N_ALIGNMENTS
            to_do &= ~0U << N_ALIGNMENTS * (extension + 1)
            rule = self.number_rule(hash_of(&hashes, extension))
            (<Instance *>claim(&self.instances, sizeof(Instance)))[0] = Instance(index, extension, rule)
            tally = self.tally(rule)
            tally.count += tally.latest_pair != occurrence.target_row
            tally.latest_pair = occurrence.target_row
            tally.n_instances += 1
            tally.alignments |= extended(occurrence, extension).alignments
            tally.is_intact |= occurrence.holes[0].extent.start == occurrence.holes[0].extent.end
        return 0

    cdef inline int32_t number_rule(self, uint64_t target) except -1 nogil:
        cdef int32_t n_rules = self.rule_numbers.size
        cdef int32_t rule = number_key(&self.rule_numbers, target)
        if rule == n_rules:
            (<Tally *>claim(&self.tallies, sizeof(Tally)))[0] = Tally(
                target=target, count=0, latest_pair=-1, n_instances=0, alignments=0, is_intact=False,
                is_candidate=False, first_variant=-1, best_variant=-1)
        return rule

    cdef int32_t add_seen_targets(self) except -1 nogil:
        """Notes the target side of every rule, with its count. Returns the sum of the counts."""
        cdef int32_t rule, count, part
        cdef int32_t total = 0
        for rule in range(self.rule_numbers.size):
            count = self.tally(rule).count
            total += count
            while count:
                part = min(count, <int32_t>COUNT_MASK)
                (<uint64_t *>claim(&self.seen_targets, sizeof(uint64_t)))[0] = self.tally(rule).target | part
                count -= part
        return total

    cdef bint choose_candidates(self) noexcept nogil:
        """Marks the commonest reliable rules, with all that tie for the last place. False if there are none."""
        cdef Tally *tally
        cdef Leaders leaders
        cdef int32_t rule
        leaders.size = 0
        for rule in range(self.rule_numbers.size):
            tally = self.tally(rule)
            tally.is_candidate = tally.is_intact | (tally.count >= self.least_count)
            if tally.is_candidate:
                offer(&leaders, tally.count)
        for rule in range(self.rule_numbers.size):
            self.tally(rule).is_candidate &= self.tally(rule).count >= cutoff(&leaders)
        return leaders.size > 0

    cdef int count_variants(self) except -1 nogil:
        cdef Instance *instances = <Instance *>self.instances.data
        cdef Py_ssize_t i
        cdef Py_ssize_t n = 0
        for i in range(self.instances.used // <Py_ssize_t>sizeof(Instance)):
            instances[n] = instances[i]
            n += self.tally(instances[i].rule).is_candidate
        self.variants.used = 0
        reset_keys(&self.variant_numbers, min(n, 256) * 2)
        for i in range(n):
            prefetch_target(self.corpus, &self.occurrences[instances[min(i + AHEAD, n - 1)].occurrence])
            self.count_variants_of(&instances[i])
        return 0

    cdef inline int count_variants_of(self, const Instance *instance) except -1 nogil:
        cdef Occurrence rule = extended(&self.occurrences[instance.occurrence], instance.extension)
        cdef Forest forest
        cdef uint64_t[N_ALIGNMENTS] hashes = [0, 0]
        cdef Variant *variant
        cdef int32_t alignment, number, n_variants
        cdef int alignments = rule.alignments
        if self.tally(instance.rule).n_instances > 1:  # or there is nothing to choose
            build_forest(self.corpus, &rule, &forest)
            hash_variants(&forest, hashes)
        for alignment in range(N_ALIGNMENTS):
            if not alignments >> alignment & 1:
                continue
            rule.alignments = 1 << alignment
            n_variants = self.variant_numbers.size
            number = number_key(&self.variant_numbers, hashes[alignment] + instance.rule)
            if number == n_variants:
                variant = <Variant *>claim(&self.variants, sizeof(Variant))
                variant.example = rule
                variant.rule = instance.rule
                variant.weight = 0
            variant = self.variant(number)
            if is_before(&rule, &variant.example):
                variant.example = rule
            variant.weight += 2 if alignment == GIVEN else 1  # the firm alignment has half the say
        return 0

    cdef void choose_variants(self) noexcept nogil:
        """Finds each candidate's first variant, and its commonest."""
        cdef const Variant *variant
        cdef Tally *tally
        cdef int32_t number
        for number in range(self.variant_numbers.size):
            variant = self.variant(number)
            tally = self.tally(variant.rule)
            if tally.best_variant < 0:
                tally.first_variant = number
                tally.best_variant = number
                continue
            if is_before(&variant.example, &self.variant(tally.first_variant).example):
                tally.first_variant = number
            if is_better(variant, self.variant(tally.best_variant)):
                tally.best_variant = number

    cdef inline const Occurrence *first_instance(self, int32_t rule) noexcept nogil:
        return &self.variant(self.tally(rule).first_variant).example

    cdef int add_candidates(self, int32_t source_count) except -1 nogil:
        """In the order of their first instances. Rules are numbered pair by pair, so an insertion sort moves few."""
        cdef const Tally *tally
        cdef Candidate *candidate
        cdef int32_t rule, place
        cdef int32_t n = 0
        self.order.used = 0
        cdef int32_t *order = <int32_t *>claim(&self.order, self.rule_numbers.size * sizeof(int32_t))
        for rule in range(self.rule_numbers.size):
            if self.tally(rule).is_candidate:
                place = n
                while place and is_before(self.first_instance(rule), self.first_instance(order[place - 1])):
                    order[place] = order[place - 1]
                    place -= 1
                order[place] = rule
                n += 1
        for place in range(n):
            tally = self.tally(order[place])
            (<uint64_t *>claim(&self.candidate_targets, sizeof(uint64_t)))[0] = tally.target
            candidate = <Candidate *>claim(&self.candidates, sizeof(Candidate))
            candidate.example = self.variant(tally.best_variant).example
            candidate.count = tally.count
            candidate.source_count = source_count
            candidate.is_soft = not tally.alignments >> GIVEN & 1
        return 0


def count_rules(Corpus corpus not None, occurrences, const int32_t[::1] offsets, int32_t least_count):
    """Counts occurrences that `offsets` cut into source sides.

    Returns the candidates, as an array of type CANDIDATE; the hashes of their target sides; and those of all rules,
    kept or not, with their counts.
    """
    cdef const Occurrence *rules = <Occurrence *>records_of(occurrences, sizeof(Occurrence))
    cdef Counter counter = Counter(corpus, least_count)
    cdef Py_ssize_t source
    require(offsets.shape[0] and offsets[offsets.shape[0] - 1] == len(occurrences), "the offsets do not fit")
    counter.last = rules + <Py_ssize_t>len(occurrences) - 1
    with nogil:
        for source in range(offsets.shape[0] - 1):
            counter.count_source(&rules[offsets[source]], offsets[source + 1] - offsets[source])
    return (
        hand_over(&counter.candidates, np, CANDIDATE),
        hand_over(&counter.candidate_targets, np, np.uint64),
        hand_over(&counter.seen_targets, np, np.uint64),
    )


def count_targets(const uint64_t[::1] wanted, const uint64_t[::1] seen):
    """For each of the `wanted` hashes, the sum of its counts among those `seen`."""
    cdef int32_t[::1] numbers = np.empty(wanted.shape[0], np.int32)
    cdef int64_t[::1] counts = np.zeros(wanted.shape[0] + 1, np.int64)  # the first is for all unwanted ones
    cdef KeyTable targets = KeyTable(Pool(NULL, 0, 0), 0, 0)
    cdef Py_ssize_t i
    with nogil:
        reset_keys(&targets, wanted.shape[0])
        for i in range(wanted.shape[0]):
            prefetch_key(&targets, wanted[min(i + AHEAD, wanted.shape[0] - 1)])
            numbers[i] = number_key(&targets, wanted[i])
        for i in range(seen.shape[0]):
            prefetch_key(&targets, seen[min(i + AHEAD, seen.shape[0] - 1)] & ~<uint64_t>COUNT_MASK)
            counts[1 + find_key(&targets, seen[i] & ~<uint64_t>COUNT_MASK)] += seen[i] & COUNT_MASK
        release(&targets.entries)
    return np.asarray(counts[1:])[numbers].clip(max=INT32_MAX).astype(np.int32)


def word_candidates(Corpus corpus not None, const int32_t[::1] pairs, const int32_t[::1] sources,
                    const int32_t[::1] targets, const int32_t[::1] source_counts):
    """For some links, each a pair and two words in it, candidates that translate the one word as the other."""
    cdef Py_ssize_t i, n = pairs.shape[0]
    require(sources.shape[0] == targets.shape[0] == source_counts.shape[0] == n, "shapes differ")
    candidates = np.empty(n, CANDIDATE)
    cdef Candidate *out = <Candidate *>records_of(candidates, sizeof(Candidate))
    cdef Occurrence rule
    for i in range(n):
        rule.source_row = corpus.source_offsets[pairs[i]]
        rule.target_row = corpus.target_offsets[pairs[i]]
        rule.extent = Extent(sources[i], sources[i] + 1, targets[i], targets[i] + 1)
        rule.holes[0] = rule.holes[1] = no_hole(rule.extent)
        rule.alignments = 1 << GIVEN
        out[i].example = rule
        out[i].count = 1
        out[i].source_count = source_counts[i]
        out[i].is_soft = True
    return candidates

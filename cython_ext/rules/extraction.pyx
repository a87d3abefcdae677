"""Translation rules from aligned trees.

A rule is a source cell and its translation, with up to two smaller cells cut out of both. Each of those leaves a
slot or, if it could float back in, nothing.
"""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from cython_ext.containers.checks cimport longest, require
from cython_ext.rules.limits cimport MAX_SLOTS, MAX_SOURCE, MAX_TARGET, SLOT
from cython_ext.containers.pools cimport Pool, claim, drain, push, release
from cython_ext.containers.rows cimport RowSet, hash_row
from cython_ext.trees.shape import top_down

import numpy as np

cdef enum:
    WITH_SLOTS = 5    # source symbols in a rule that has slots
    UNALIGNED = 2     # target words that a rule may add at each edge; source words in a rule with no link
    MOST_WORDS = 100  # on a side of a pair: longer ones have poor links and many rules. A byte holds a place
    IS_STRICT = 1     # seen under the alignment as given
    IS_INTACT = 2     # seen with nothing cut out

LONGEST_SOURCE, LONGEST_TARGET, LONGEST_SENTENCE = MAX_SOURCE, MAX_TARGET, MOST_WORDS
STRICT, INTACT = IS_STRICT, IS_INTACT


cdef struct Pair:
    int32_t start     # source words
    int32_t end
    int32_t low       # target words, from the first to the last that has a link
    int32_t high
    int32_t top       # the target word nearest the root
    int32_t parent    # if the source words are one whole subtree, the word that it hangs from; else -1


cdef struct Sighting:  # of a rule in a pair
    int32_t[4] hashes  # 64 bits of its source, then of its target
    int32_t flags      # above them, its own index


cdef struct Variant:  # of a rule: its tags, labels, heads and links
    int32_t rule
    int32_t hash
    int32_t weight
    int32_t pair               # the first that has it
    int8_t[MAX_SOURCE] source  # places in that pair; -2 for a slot, and -1 after the last
    int8_t[MAX_TARGET] target  # likewise, but a slot is -2 minus the place of its top word
    int8_t[MAX_TARGET] heads
    uint8_t[MAX_TARGET] links
    int8_t loose
    int8_t unused


VARIANT = np.dtype([
    ("rule", "i4"), ("hash", "i4"), ("weight", "i4"), ("pair", "i4"), ("source", "i1", MAX_SOURCE),
    ("target", "i1", MAX_TARGET), ("heads", "i1", MAX_TARGET), ("links", "u1", MAX_TARGET), ("loose", "i1")], True)


cdef int64_t order_key(const int32_t *source, int32_t n) noexcept nogil:
    """Never falls along a table's sources, which come by length and then by their symbols."""
    cdef int64_t key = n, symbol = 0, largest = (1 << 20) - 1
    cdef int32_t i
    for i in range(3):
        symbol = largest if symbol == largest else min(source[i], largest) if i < n else 0
        key = key << 20 | symbol
    return key


def word_keys(const int32_t[::1] words):
    """The order keys of one-word sources."""
    cdef Py_ssize_t i
    cdef int64_t[::1] keys = np.empty(words.shape[0], np.int64)
    for i in range(words.shape[0]):
        keys[i] = order_key(&words[i], 1)
    return np.asarray(keys)


@cython.final
cdef class Extraction:
    """Finds the sightings of rules in some pairs. If it is given a rule's number, or -1, for each sighting that those
    pairs have, it finds the variants of the `chosen` rules instead."""

    cdef RowSet seen, kinds  # the rules of this pair; all variants
    cdef Py_ssize_t earlier  # sightings in earlier pairs
    cdef Pool found, keys, roots, pair_pool
    cdef const int32_t[::1] chosen
    cdef bint strict
    cdef int32_t sentence, n_source, n_target
    cdef const int32_t *source_words
    cdef const int32_t *words
    cdef const int32_t *tags
    cdef const int32_t *labels
    cdef const int32_t *heads
    cdef const int32_t *depths
    cdef uint8_t[:, ::1] linked
    cdef int32_t[::1] source_low, source_high, target_low, target_high, symbol_of

    def __cinit__(self, chosen=None):
        self.chosen, self.kinds = chosen, None if chosen is None else RowSet(2)

    def __dealloc__(self):
        release(&self.found)
        release(&self.keys)
        release(&self.roots)
        release(&self.pair_pool)

    cdef bint can_float(self, const Pair *cell, const Pair **holes, int n_holes, int hole) noexcept nogil:
        """Whether the hole is a subtree under a word of the rule, and its translation one under that word's."""
        cdef const Pair *own = holes[hole]
        cdef int32_t head = self.heads[own.top]
        if not (cell.start <= own.parent < cell.end and cell.low <= head < cell.high and self.linked[own.parent, head]):
            return False
        return not (n_holes > 1 and holes[1 - hole].start <= own.parent < holes[1 - hole].end)

    cdef int record(self, const Pair *cell, int32_t low, int32_t high, const Pair **holes, int n_holes,
                    int dropped) except -1 nogil:
        """Notes a rule whose source `cut` has found to fit. `dropped` has a bit for each hole that leaves no slot."""
        cdef int32_t[MAX_SOURCE] source, places
        cdef int32_t[MAX_TARGET] target, rows
        cdef int32_t[MAX_SLOTS] hole_symbol
        cdef uint64_t[2] hashes
        cdef int32_t[4] key
        cdef int32_t n = 0, m = 0, word = cell.start, hole = 0, slots = 0, words = 0, links = 0, number
        while word < cell.end:
            if hole < n_holes and word == holes[hole].start:
                if not dropped >> hole & 1:
                    source[n], places[n], hole_symbol[hole] = SLOT, -1, n
                    n, slots = n + 1, slots + 1
                word, hole = holes[hole].end, hole + 1
            else:
                source[n], places[n] = self.source_words[word], word
                n, words, links, word = n + 1, words + 1, links + (self.source_high[word] > 0), word + 1
        if not links and (words > UNALIGNED or not slots):
            return 0
        word = low
        while word < high:
            hole = 0 if n_holes and word == holes[0].low else 1 if n_holes > 1 and word == holes[1].low else -1
            if hole < 0 or not dropped >> hole & 1:
                if m == MAX_TARGET:
                    return 0
                # A slot is written as -1 minus its place in the source.
                target[m] = self.words[word] if hole < 0 else -1 - hole_symbol[hole]
                rows[m] = word if hole < 0 else holes[hole].top
                m += 1
            for _ in range(1 if hole < 0 else holes[hole].high - word):
                self.symbol_of[word] = m - 1
                word += 1
        hashes[0], hashes[1] = hash_row(source, n), hash_row(target, m)
        memcpy(key, hashes, sizeof(key))
        self.seen.number(key, 1, &number)
        cdef Py_ssize_t index = self.earlier + number
        if self.kinds is not None:
            if index < self.chosen.shape[0] and self.chosen[index] >= 0:
                self.record_variant(self.chosen[index], target, rows, m, places, n, low, high)
            return 0
        if index * <Py_ssize_t>sizeof(Sighting) == self.found.used:
            if index >> 29:
                raise MemoryError
            memcpy(claim(&self.found, sizeof(Sighting)), key, sizeof(key))
            (<Sighting *>self.found.data)[index].flags = index << 2
            (<int64_t *>claim(&self.keys, 8))[0] = order_key(source, n)
        (<Sighting *>self.found.data)[index].flags |= IS_STRICT * self.strict | IS_INTACT * (n_holes == 0)
        return 0

    cdef int record_variant(self, int32_t rule, const int32_t *target, const int32_t *rows, int32_t m,
                            const int32_t *places, int32_t n, int32_t low, int32_t high) except -1 nogil:
        cdef Variant variant
        cdef int32_t[1 + 3 * MAX_TARGET] content
        cdef int32_t i, j, head, outside = -2, loose = 0, links, number
        memset(&variant, -1, sizeof(Variant))
        for i in range(m):
            head, links = self.heads[rows[i]], 0
            for j in range(n):
                if target[i] == -1 - j or target[i] > 0 and places[j] >= 0 and self.linked[places[j], rows[i]]:
                    links |= 1 << j
            if low <= head < high:
                loose |= rows[self.symbol_of[head]] != head  # it hangs from inside a slot
                head = self.symbol_of[head]
            else:
                loose |= outside != -2 and outside != head  # its roots are not siblings
                outside, head = head, -1
            variant.target[i] = rows[i] if target[i] > 0 else -2 - rows[i]
            variant.heads[i], variant.links[i] = head, links
            content[3 * i], content[3 * i + 1] = self.tags[rows[i]], self.labels[rows[i]]
            content[3 * i + 2] = 256 * head + links
        for j in range(n):
            variant.source[j] = places[j] if places[j] >= 0 else -2
        content[3 * m] = variant.loose = loose
        variant.rule, variant.hash = rule, hash_row(content, 3 * m + 1) >> 32
        variant.pair, variant.weight = self.sentence, 0
        self.kinds.number(<int32_t *>&variant, 1, &number)
        if number * <Py_ssize_t>sizeof(Variant) == self.found.used:
            memcpy(claim(&self.found, sizeof(Variant)), &variant, sizeof(Variant))
        (<Variant *>self.found.data)[number].weight += 1 + self.strict
        return 0

    cdef inline int cut(self, const Pair *cell, const Pair **holes, int n_holes, int32_t words) except -1 nogil:
        """Records the rules of a cell with these holes, which leave so many source words, with and without the
        unaligned words at its edges."""
        cdef int32_t left, right, low, high
        cdef int hole, floating = 0, dropped, slots, ways = 0
        if not 0 < words <= MAX_SOURCE:
            return 0
        for hole in range(n_holes):
            floating |= self.can_float(cell, holes, n_holes, hole) << hole
        for dropped in range(1 << n_holes):
            slots = n_holes - (dropped & 1) - (dropped >> 1)
            ways |= (not dropped & ~floating and (not slots or words + slots <= WITH_SLOTS)) << dropped
        if n_holes == 2 and holes[0].end == holes[1].start:
            ways &= ~1  # two slots side by side
        for left in range(UNALIGNED + 1 if ways else 0):
            low = cell.low - left
            if left and (low < 0 or self.target_high[low]):
                break
            for right in range(UNALIGNED + 1 - left):
                high = cell.high + right
                if right and (high > self.n_target or self.target_high[high - 1]):
                    break
                for dropped in range(1 << n_holes):
                    if ways >> dropped & 1 and not (dropped and self.hangs_from(holes, dropped, low, high)):
                        self.record(cell, low, high, holes, n_holes, dropped)
        return 0

    cdef inline bint hangs_from(self, const Pair **holes, int dropped, int32_t low, int32_t high) noexcept nogil:
        """Whether a word outside the dropped holes has its head in one."""
        cdef int32_t word
        cdef int hole
        for hole in range(MAX_SLOTS):
            for word in range(low, high if dropped >> hole & 1 else low):
                if (not holes[hole].low <= word < holes[hole].high
                        and holes[hole].low <= self.heads[word] < holes[hole].high):
                    return True
        return False

    cdef bint translation_of(self, Pair *pair) noexcept nogil:
        """Finds the target words of the pair's source words; False if they have none, or not to themselves."""
        cdef int32_t word
        pair.low, pair.high = self.n_target, 0
        for word in range(pair.start, pair.end):
            pair.low, pair.high = min(pair.low, self.source_low[word]), max(pair.high, self.source_high[word])
        pair.top = pair.low
        for word in range(pair.low, pair.high):
            if self.target_high[word] and (self.target_low[word] < pair.start or self.target_high[word] > pair.end):
                return False
            if self.depths[word] < self.depths[pair.top]:
                pair.top = word
        return pair.high > 0

    cdef int cut_all(self) except -1 nogil:
        """For each pair, which come by their start: no hole, each hole, each two holes."""
        cdef const Pair *pairs = <Pair *>self.pair_pool.data
        cdef const Pair *cell
        cdef const Pair *holes[MAX_SLOTS]
        cdef Py_ssize_t i, j, k, first = 0, n = self.pair_pool.used // sizeof(Pair)
        cdef int32_t before, left
        for i in range(n):
            cell = &pairs[i]
            first = first if pairs[first].start == cell.start else i
            self.cut(cell, holes, 0, cell.end - cell.start)
            for j in range(first, n):
                holes[0] = &pairs[j]
                before = pairs[j].start - cell.start
                if before > MAX_SOURCE or pairs[j].start >= cell.end:
                    break
                if j == i or pairs[j].end > cell.end:
                    continue
                left = cell.end - cell.start - (pairs[j].end - pairs[j].start)
                self.cut(cell, holes, 1, left)
                for k in range(j + 1, n):
                    holes[1] = &pairs[k]
                    if before + pairs[k].start - pairs[j].end > MAX_SOURCE or pairs[k].start >= cell.end:
                        break
                    if pairs[k].start >= pairs[j].end and pairs[k].end <= cell.end:
                        self.cut(cell, holes, 2, left - (pairs[k].end - pairs[k].start))
        return 0

    def add(self, source, target, alignments, const int32_t[::1] cell_offsets, const int32_t[:, ::1] cells):
        """Finds the rules of some projective pairs under each of `alignments`, of which the first is as given.

        `cells` has rows of start, end, root (or -1) and whether it is a whole subtree, sorted by start within a
        sentence. Returns the source and target row of the roots of each cell with one on both sides.
        """
        cdef const int32_t[::1] s_offsets = source.offsets, s_words = source.words, s_heads = source.heads
        cdef const int32_t[::1] t_offsets = target.offsets, words = target.words, tags = target.tags
        cdef const int32_t[::1] labels = target.labels, heads = target.heads, depths = top_down(t_offsets, heads)[1]
        cdef const int32_t[::1] l_offsets, l_source, l_target
        cdef Py_ssize_t tree, i, s_most = longest(s_offsets) + 1, t_most = longest(t_offsets) + 1
        cdef int32_t s, t, word, n_roots
        cdef Pair pair
        require(s_offsets.shape[0] == t_offsets.shape[0] == cell_offsets.shape[0], "shapes differ")
        require(max(s_most, t_most) <= MOST_WORDS + 1, "a pair is too long")
        self.linked = np.zeros((s_most, t_most), np.uint8)
        self.source_low, self.source_high = np.empty((2, s_most), np.int32)
        self.target_low, self.target_high, self.symbol_of = np.empty((3, t_most), np.int32)
        columns = [(links.offsets, links.source, links.target) for links in alignments]
        for tree in range(s_offsets.shape[0] - 1):
            s, t, self.sentence = s_offsets[tree], t_offsets[tree], tree
            self.n_source, self.n_target = s_offsets[tree + 1] - s, t_offsets[tree + 1] - t
            self.source_words, self.words, self.tags = &s_words[s], &words[t], &tags[t]
            self.labels, self.heads, self.depths, self.strict = &labels[t], &heads[t], &depths[t], True
            self.seen = RowSet(4)
            self.seen.reserve(64 * self.n_source)
            for l_offsets, l_source, l_target in columns:
                self.source_low[:], self.target_low[:] = self.n_target, self.n_source
                self.source_high[:], self.target_high[:] = 0, 0
                self.linked[:self.n_source, :self.n_target] = 0
                for i in range(l_offsets[tree], l_offsets[tree + 1]):
                    require(0 <= l_source[i] < self.n_source and 0 <= l_target[i] < self.n_target,
                            "a link is out of range")
                    self.link(l_source[i], l_target[i])
                self.pair_pool.used = 0
                for i in range(cell_offsets[tree], cell_offsets[tree + 1]):
                    pair = Pair(cells[i, 0], cells[i, 1], 0, 0, 0, s_heads[s + cells[i, 2]] if cells[i, 3] else -1)
                    if not self.translation_of(&pair):
                        continue
                    (<Pair *>claim(&self.pair_pool, sizeof(Pair)))[0], n_roots = pair, 0
                    for word in range(pair.low, pair.high):
                        n_roots += not pair.low <= self.heads[word] < pair.high
                    if n_roots == 1 and cells[i, 2] >= 0:
                        push(&self.roots, s + cells[i, 2])
                        push(&self.roots, t + pair.top)
                with nogil:
                    self.cut_all()
                self.strict = False
            self.earlier += self.seen.size
            PyErr_CheckSignals()
        return drain(&self.roots, np).reshape(-1, 2)

    cdef inline void link(self, int32_t s, int32_t t) noexcept nogil:
        self.linked[s, t] = 1
        self.source_low[s], self.source_high[s] = min(self.source_low[s], t), max(self.source_high[s], t + 1)
        self.target_low[t], self.target_high[t] = min(self.target_low[t], s), max(self.target_high[t], s + 1)

    def sightings(self):
        """[n, 5], and the order key of each."""
        return drain(&self.found, np).reshape(-1, 5), drain(&self.keys, np, "i8")

    def variants(self):
        return drain(&self.found, np, "u1").view(VARIANT)

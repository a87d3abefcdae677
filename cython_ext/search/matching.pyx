"""Matching rules' source sides against a sentence, and placing floating subtrees in their target sides."""
cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from cython_ext.containers.checks cimport require
from cython_ext.rules.limits cimport MAX_FLOATS, MAX_SLOTS, MAX_SOURCE, SLOT
from cython_ext.containers.pools cimport Pool, claim, drain, release

import numpy as np

MOST_FLOATS = MAX_FLOATS


cdef struct Match:
    int32_t cell
    int32_t node
    int32_t n_slots
    int32_t n_floats
    int32_t[MAX_SOURCE] symbols  # a word's index in the sentence, or -1 minus the number of a slot
    int32_t[MAX_SLOTS] slots     # cells
    int32_t[MAX_FLOATS] floats   # cells
    int32_t[MAX_FLOATS] anchors  # the symbol that each float hangs from


MATCH = np.dtype([
    ("cell", "i4"), ("node", "i4"), ("n_slots", "i4"), ("n_floats", "i4"), ("symbols", "i4", MAX_SOURCE),
    ("slots", "i4", MAX_SLOTS), ("floats", "i4", MAX_FLOATS), ("anchors", "i4", MAX_FLOATS)])


@cython.final
cdef class Matcher:
    cdef const int32_t[::1] branches, branch_symbols, rule_offsets, words, heads, by_start, start_offsets
    cdef const int32_t[:, ::1] cells
    cdef int32_t[::1] cell_ending
    cdef int32_t most_floats, farthest
    cdef Match match
    cdef Pool found

    def __dealloc__(self):
        release(&self.found)

    cdef inline int32_t follow(self, int32_t node, int32_t symbol) noexcept nogil:
        cdef int32_t low = self.branches[node], high = self.branches[node + 1], middle
        while low < high:
            middle = (low + high) // 2
            if self.branch_symbols[middle] == symbol:
                return middle
            if self.branch_symbols[middle] < symbol:
                low = middle + 1
            else:
                high = middle
        return -1

    cdef bint anchor(self, int32_t n_symbols, int32_t at, bint finished) noexcept nogil:
        """Whether every float hangs from a matched word or, if the match may go on, from one still to come."""
        cdef int32_t i, j, parent
        for i in range(self.match.n_floats):
            parent = self.heads[self.cells[self.match.floats[i], 2]]
            for j in range(n_symbols):
                if self.match.symbols[j] == parent:
                    self.match.anchors[i] = j
                    break
            else:
                if finished or parent < at:
                    return False
        return True

    cdef int walk(self, int32_t at, int32_t node, int32_t n_symbols) except -1 nogil:
        if at > self.farthest or not self.anchor(n_symbols, at, False):
            return 0
        if (self.cell_ending[at] >= 0 and self.rule_offsets[node] < self.rule_offsets[node + 1]
                and self.anchor(n_symbols, at, True)):
            self.match.cell, self.match.node = self.cell_ending[at], node
            memset(self.match.symbols + n_symbols, 0, 4 * (MAX_SOURCE - n_symbols))
            (<Match *>claim(&self.found, sizeof(Match)))[0] = self.match
        if at == self.farthest:
            return 0
        cdef int32_t i, cell, after_word = -1, after_slot = -1
        if n_symbols < MAX_SOURCE:
            after_word = self.follow(node, self.words[at]) if self.words[at] != SLOT else -1
            after_slot = self.follow(node, SLOT) if self.match.n_slots < MAX_SLOTS else -1
        if after_word >= 0:
            self.match.symbols[n_symbols] = at
            self.walk(at + 1, after_word, n_symbols + 1)
        for i in range(self.start_offsets[at], self.start_offsets[at + 1]):
            cell = self.by_start[i]
            if after_slot >= 0:
                self.match.symbols[n_symbols], self.match.slots[self.match.n_slots] = -1 - self.match.n_slots, cell
                self.match.n_slots += 1
                self.walk(self.cells[cell, 1], after_slot, n_symbols + 1)
                self.match.n_slots -= 1
            if self.cells[cell, 3] and self.heads[self.cells[cell, 2]] >= 0 and self.match.n_floats < self.most_floats:
                self.match.floats[self.match.n_floats] = cell
                self.match.n_floats += 1
                self.walk(self.cells[cell, 1], node, n_symbols)
                self.match.n_floats -= 1
        return 0

    def find(self, trie, words, heads, cells, int32_t most_floats):
        """The matches, of type `MATCH`, in a sentence with these cells: rows of start, end, root, is whole subtree.

        In the trie, node i's branches lead to nodes branches[i] to branches[i + 1], whose symbols rise.
        """
        require(0 <= most_floats <= MAX_FLOATS and len(words) == len(heads), "no such match")
        self.branches, self.branch_symbols, self.rule_offsets = trie
        self.words, self.heads, self.cells, self.most_floats = words, heads, cells, most_floats
        order = np.argsort(cells[:, 0], kind="stable").astype(np.int32)
        self.by_start = order
        self.start_offsets = np.searchsorted(cells[order, 0], np.arange(len(words) + 1)).astype(np.int32)
        self.cell_ending = np.full(len(words) + 1, -1, np.int32)
        cdef int32_t start, i
        with nogil:
            for start in range(self.words.shape[0]):
                self.farthest = start
                for i in range(self.start_offsets[start], self.start_offsets[start + 1]):
                    self.cell_ending[self.cells[self.by_start[i], 1]] = self.by_start[i]
                    self.farthest = max(self.farthest, self.cells[self.by_start[i], 1])
                self.walk(start, 0, 0)
                for i in range(self.start_offsets[start], self.start_offsets[start + 1]):
                    self.cell_ending[self.cells[self.by_start[i], 1]] = -1
        return drain(&self.found, np).view(MATCH)


@cython.final
cdef class Placer:
    """Lists the ways to put floats into their positions."""

    cdef const int32_t[::1] offsets, keys
    cdef const int32_t *examples
    cdef int32_t n_floats, use
    cdef bint reorder
    cdef int32_t[MAX_FLOATS] floats, options
    cdef Pool found

    def __dealloc__(self):
        release(&self.found)

    cdef int place(self, int32_t placed, int taken, int32_t swaps) except -1 nogil:
        cdef int32_t i, j, option, passed
        cdef int32_t *row
        if placed == self.n_floats:
            row = <int32_t *>claim(&self.found, 4 * (2 + 2 * MAX_FLOATS))
            row[0], row[1] = self.use, swaps
            for i in range(MAX_FLOATS):
                row[2 + i] = self.floats[i] if i < placed else -1
                row[2 + MAX_FLOATS + i] = self.options[i] if i < placed else -1
            return 0
        for i in range(self.n_floats):
            if taken >> i & 1:
                continue
            for option in range(self.offsets[self.examples[i]], self.offsets[self.examples[i] + 1]):
                if placed and self.keys[option] < self.keys[self.options[placed - 1]]:
                    continue
                passed = 0
                for j in range(placed):
                    passed += self.floats[j] > i and self.keys[self.options[j]] == self.keys[option]
                if self.reorder or not passed:
                    self.floats[placed], self.options[placed] = i, option
                    self.place(placed + 1, taken | 1 << i, swaps + passed)
        return 0

    def find(self, const int32_t[:, ::1] examples, offsets, keys, bint reorder):
        """Rows of: index into `examples`, pairs of floats that share a position out of source order, the floats
        from left to right, and the option of each.

        A row of `examples` has each float's example, then -1. `offsets` cut the options into examples. Options
        stand in the order of their `keys`, and equal keys are one position.
        """
        require(examples.shape[1] == MAX_FLOATS, "shapes differ")
        self.offsets, self.keys, self.reorder = offsets, keys, reorder
        cdef int32_t use
        with nogil:
            for use in range(examples.shape[0]):
                self.use, self.examples, self.n_floats = use, &examples[use, 0], 0
                while self.n_floats < MAX_FLOATS and self.examples[self.n_floats] >= 0:
                    self.n_floats += 1
                self.place(0, 0, 0)
        return drain(&self.found, np).reshape(-1, 2 + 2 * MAX_FLOATS)


def assemble(base, const uint8_t[::1] aligned, const int32_t[:, ::1] matches, const int32_t[::1] match_of,
             const int32_t[::1] rule_of, const int32_t[:, :] floats, const int32_t[:, :] options,
             const int32_t[::1] points, const int32_t[::1] parents):
    """Rules with their floats as slots. An option puts a slot before word `points` of the rule, under `parents`.

    Returns offsets, and for each row its row in `base` (-1 for a float) and its head; offsets of the slots, and
    each slot's child (its match's slots, then its floats); offsets of the links, and their two ends.
    """
    cdef const int32_t[::1] offsets = base.offsets, words = base.words, heads = base.heads
    cdef Py_ssize_t i, n = rule_of.shape[0], rows = 0, slots = 0, links = 0, most = MAX_FLOATS * n
    for i in range(n):
        most += offsets[rule_of[i] + 1] - offsets[rule_of[i]]
    cdef int32_t[:, ::1] cuts = np.zeros((3, n + 1), np.int32)
    cdef int32_t[::1] origins, new_heads, children, sources, targets
    origins, new_heads, children = [np.empty(most, np.int32) for _ in range(3)]
    sources, targets = [np.empty(most * MAX_SOURCE, np.int32) for _ in range(2)]
    cdef const Match *match
    cdef int32_t first, word, placed, j, row
    with nogil:
        for i in range(n):
            match, first, placed = <const Match *>&matches[match_of[i], 0], offsets[rule_of[i]], 0
            for word in range(offsets[rule_of[i] + 1] - first + 1):
                while placed < match.n_floats and points[options[i, placed]] == word:
                    origins[rows], new_heads[rows] = -1, parents[options[i, placed]]
                    children[slots] = match.n_slots + floats[i, placed]
                    rows, slots, placed = rows + 1, slots + 1, placed + 1
                if first + word == offsets[rule_of[i] + 1]:
                    break
                origins[rows], new_heads[rows] = first + word, heads[first + word]
                for j in range(MAX_SOURCE):
                    if not aligned[first + word] >> j & 1:
                        continue
                    if words[first + word] == SLOT:
                        children[slots] = -1 - match.symbols[j]
                        slots += 1
                    else:
                        sources[links], targets[links] = match.symbols[j], word + placed
                        links += 1
                rows += 1
            for row in range(cuts[0, i], rows):
                word = new_heads[row]
                for j in range(match.n_floats):
                    new_heads[row] += points[options[i, j]] <= word
            cuts[0, i + 1], cuts[1, i + 1], cuts[2, i + 1] = rows, slots, links
    return [np.asarray(column) for column in (
        cuts[0], origins[:rows], new_heads[:rows], cuts[1], children[:slots],
        cuts[2], sources[:links], targets[:links])]

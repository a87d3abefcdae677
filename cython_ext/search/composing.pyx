"""Filling the slots of rules with hypotheses, of which only what can still matter is kept."""
cimport cython
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.interning cimport Sequences
from cython_ext.containers.pools cimport Pool, claim, count, drain, ints, push, release

import numpy as np

cdef enum:
    SLOT = -1
    NONE = -1


cdef int check_batch(const int32_t[::1] offsets, const int32_t[::1] items, const int32_t[::1] rules,
                     Py_ssize_t n_children) except -1:
    cdef Py_ssize_t i, row, slots = 0
    require_ids(&rules[0], rules.shape[0], offsets.shape[0] - 1)
    for i in range(rules.shape[0]):
        for row in range(offsets[rules[i]], offsets[rules[i] + 1]):
            slots += items[row] == SLOT
    return require(slots == n_children, "each slot needs one child")


cdef struct Row:
    int32_t item
    int32_t head
    int32_t depth
    int32_t kept    # its index after the cut
    bint settled    # it lay at the cut of a child already


@cython.final
cdef class Forests:
    """Hypotheses as forests cut off below depth `cut`, each numbered once. Roots have depth 0.

    A rule's rows hold items, which are any ids, or -1 for a slot. A child's roots hang from its slot's head.
    What hangs from a slot hangs from the child's nearest root.
    """

    cdef const int32_t[::1] offsets, items, heads
    cdef int32_t cut
    cdef Sequences forests  # of (item, head, depth)
    cdef Pool rows, edges, cut_forest, out_offsets, out_rows

    def __cinit__(self, offsets, items, heads, int32_t cut):
        self.offsets, self.items, self.heads, self.cut, self.forests = offsets, items, heads, cut, Sequences()

    def __dealloc__(self):
        release(&self.rows)
        release(&self.edges)
        release(&self.cut_forest)
        release(&self.out_offsets)
        release(&self.out_rows)

    cdef int32_t fill(self, int32_t rule, const int32_t *children) except -1 nogil:
        """Lays the filled rule out in `rows`, and returns its number of slots."""
        cdef int32_t first = self.offsets[rule], n = self.offsets[rule + 1] - first
        cdef int32_t i, j, size = 0, length, slots = 0, head, depth
        cdef const int32_t *child
        cdef Row *rows
        self.rows.used = self.edges.used = 0
        cdef int32_t *edges = <int32_t *>claim(&self.edges, 8 * n)  # each rule row's first and last root
        for i in range(n):
            edges[2 * i] = edges[2 * i + 1] = size
            if self.items[first + i] != SLOT:
                (<Row *>claim(&self.rows, sizeof(Row)))[0] = Row(self.items[first + i], NONE, 0, 0, False)
                size += 1
                continue
            if not 0 <= children[slots] < self.forests.size or not self.forests.length(children[slots]):
                raise ValueError("a child is unknown or empty")
            child, length = self.forests.get(children[slots]), self.forests.length(children[slots]) // 3
            rows, edges[2 * i] = <Row *>claim(&self.rows, length * sizeof(Row)), NONE
            for j in range(length):
                head, depth = child[3 * j + 1], child[3 * j + 2]
                rows[j] = Row(child[3 * j], NONE if head < 0 else size + head, depth, 0, depth == self.cut)
                if head < 0:
                    edges[2 * i + 1] = size + j
                    if edges[2 * i] == NONE:
                        edges[2 * i] = size + j
            size, slots = size + length, slots + 1
        rows, j, slots = <Row *>self.rows.data, 0, 0
        for i in range(n):
            head, depth, length = self.heads[first + i], 0, 1
            while head >= 0:
                head, depth = self.heads[first + head], depth + 1
            head = self.heads[first + i]
            if self.items[first + i] == SLOT:
                length, slots = self.forests.length(children[slots]) // 3, slots + 1
            for _ in range(length):
                if rows[j].head == NONE and head >= 0:
                    rows[j].head = edges[2 * head + (head < i)]
                rows[j].depth += depth
                j += 1
        return slots

    cdef int32_t keep(self) except -1 nogil:
        """The number of the forest in `rows`, once cut."""
        cdef Row *rows = <Row *>self.rows.data
        cdef int32_t i, kept = 0, size = self.rows.used // sizeof(Row)
        for i in range(size):
            rows[i].kept = kept
            kept += rows[i].depth <= self.cut
        self.cut_forest.used = 0
        cdef int32_t *out = <int32_t *>claim(&self.cut_forest, 12 * kept)
        for i in range(size):
            if rows[i].depth <= self.cut:
                out[0], out[2] = rows[i].item, rows[i].depth
                out[1] = rows[rows[i].head].kept if rows[i].head >= 0 else NONE
                out += 3
        return self.forests.number(ints(&self.cut_forest), 3 * kept)

    cdef inline int emit(self, int32_t item, int32_t head, int32_t depth, bint settled) except -1 nogil:
        cdef int32_t *out = <int32_t *>claim(&self.out_rows, 16)
        out[0], out[1], out[2], out[3] = item, head, depth, settled
        return 0

    cdef tuple emitted(self):
        return drain(&self.out_offsets, np), *drain(&self.out_rows, np).reshape(-1, 4).T.copy()

    def extend(self, const int32_t[::1] rules, const int32_t[::1] children):
        """The new hypotheses' numbers, and their forests before the cut: offsets, items, heads, depths, and
        whether each word lay at a child's cut."""
        check_batch(self.offsets, self.items, rules, children.shape[0])
        numbers = np.empty(rules.shape[0], np.int32)
        cdef int32_t[::1] out = numbers
        cdef Py_ssize_t i, j, used = 0
        cdef Row *rows
        with nogil:
            push(&self.out_offsets, 0)
            for i in range(rules.shape[0]):
                used += self.fill(rules[i], &children[used])
                rows = <Row *>self.rows.data
                for j in range(self.rows.used // <Py_ssize_t>sizeof(Row)):
                    self.emit(rows[j].item, rows[j].head, rows[j].depth, rows[j].settled)
                push(&self.out_offsets, count(&self.out_rows) // 4)
                out[i] = self.keep()
        return numbers, self.emitted()

    def derive(self, const int32_t[::1] rules, const int32_t[::1] children):
        """The numbers of hypotheses whose children are earlier ones among them, given by index."""
        check_batch(self.offsets, self.items, rules, children.shape[0])
        require_ids(&children[0], children.shape[0], rules.shape[0])
        numbers = np.full(rules.shape[0], -1, np.int32)
        cdef int32_t[::1] out = numbers, found = np.empty(children.shape[0] + 1, np.int32)
        cdef Py_ssize_t i, row, used = 0, start
        with nogil:
            for i in range(rules.shape[0]):
                start = used
                for row in range(self.offsets[rules[i]], self.offsets[rules[i] + 1]):
                    if self.items[row] == SLOT:
                        found[used] = out[children[used]]
                        used += 1
                self.fill(rules[i], &found[start])
                out[i] = self.keep()
        return numbers

    def get(self, const int32_t[::1] numbers):
        """The forests with these numbers, in the form that `extend` gives."""
        require_ids(&numbers[0], numbers.shape[0], self.forests.size)
        cdef Py_ssize_t i, j
        cdef const int32_t *forest
        push(&self.out_offsets, 0)
        for i in range(numbers.shape[0]):
            forest = self.forests.get(numbers[i])
            for j in range(0, self.forests.length(numbers[i]), 3):
                self.emit(forest[j], forest[j + 1], forest[j + 2], forest[j + 2] == self.cut)
            push(&self.out_offsets, count(&self.out_rows) // 4)
        return self.emitted()


def join_strings(const int32_t[::1] offsets, const int32_t[::1] items, const int32_t[::1] rules,
                 const int32_t[:, ::1] children, int32_t padding):
    """The n-grams that new hypotheses complete or leave open, for n = 1 + half the width of a state.

    A state is a hypothesis's first n - 1 words, then its last n - 1, with -1 where it has no more. Returns the
    states, the n-grams [m, n] with `padding` for unknown history, and for each of them twice the index of its
    hypothesis, plus 1 if it is still open.
    """
    check_batch(offsets, items, rules, children.shape[0])
    cdef Py_ssize_t i, j, k, row, history = children.shape[1] // 2, n = 0, used = 0, length, most = 0
    for i in range(rules.shape[0]):
        most += offsets[rules[i] + 1] - offsets[rules[i]]
    most += children.shape[0] * history
    cdef int32_t[:, ::1] states = np.full((rules.shape[0], 2 * history), NONE, np.int32)
    cdef int32_t[:, ::1] grams = np.empty((most, history + 1), np.int32)
    cdef int32_t[::1] owners = np.empty(most, np.int32)
    cdef int32_t word
    cdef int32_t *last
    with nogil:
        for i in range(rules.shape[0]):
            last, length = &states[i, history], 0
            for row in range(offsets[rules[i]], offsets[rules[i] + 1]):
                for j in range(history if items[row] == SLOT else 1):
                    word = children[used, j] if items[row] == SLOT else items[row]
                    if word == NONE:
                        break
                    for k in range(history):
                        grams[n, k] = padding if last[k] == NONE else last[k]
                        last[k] = last[k + 1] if k + 1 < history else word
                    grams[n, history], owners[n] = word, 2 * i + (length < history)
                    if length < history:
                        states[i, length] = word
                    n, length = n + 1, length + 1
                if items[row] == SLOT:
                    if history and children[used, history] != NONE:  # it may have more words than its first ones
                        for k in range(history):
                            last[k] = children[used, history + k]
                    used += 1
    return np.asarray(states), np.asarray(grams[:n]), np.asarray(owners[:n])

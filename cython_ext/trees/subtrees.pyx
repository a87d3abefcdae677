"""Insertion examples to the inputs of the network of `featurefn.insertion.subtrees`, which explains its layers.

Words are given as indices into the columns of their side. Equal inputs of a layer get one row.
"""
cimport cython
from libc.stdint cimport int32_t
from libc.stdlib cimport abs

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.interning cimport Sequences
from cython_ext.containers.pools cimport Pool, claim, count, ints, push, release

import numpy as np

from cython_ext.trees.shape import top_down

cdef enum:  # the columns of `outlines`
    FIRST_DEPENDENT, FIRST_RIGHT_DEPENDENT, LAST_DEPENDENT, FIRST_WORD, LAST_WORD, SIZE

cdef enum:  # the columns of `neighbours`
    HEAD, LEFT, RIGHT, RANK

cdef enum:  # how one source word lies to another
    UNLINKED, PARENT, INSIDE, OUTSIDE_LEFT, OUTSIDE_RIGHT, SIBLING

cdef enum:
    REACH = 4         # siblings farther away count as this far
    FARTHEST = 6      # likewise for the distance of a position
    LARGEST = 12      # and for the size of a subtree
    OWN_IDS = 5       # of a word: form, tag, label, ending and beginning
    OTHER_IDS = 3     # the first of those, for each word of its outline
    SUMMARY_WIDTH = OWN_IDS + SIZE * OTHER_IDS + 1
    NONE = -1

SIZES = {"size": LARGEST + 1, "distance": 2 * FARTHEST + 1, "relation": SIBLING + 8 * REACH}
OUTLINE_WORDS = SIZE


def outlines(trees):
    """[words, 6]: each word's first dependent, first right dependent and last dependent, the first and the last
    word of its subtree, and the subtree's size. -1 is none, or the word itself. A word with no label is left out,
    with all below it."""
    cdef const int32_t[::1] offsets = trees.offsets
    cdef const int32_t[::1] heads = trees.heads
    cdef const int32_t[::1] labels = trees.labels
    cdef const int32_t[::1] order = top_down(offsets, heads)[0]
    result = np.full((heads.shape[0], 6), -1, np.int32)
    result[:, SIZE] = 1
    cdef int32_t[:, ::1] out = result
    cdef Py_ssize_t tree, i
    cdef int32_t word, head
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            for i in range(offsets[tree + 1] - 1, offsets[tree] - 1, -1):  # dependents first, from the right
                word = order[i]
                if heads[word] < 0 or not labels[word]:
                    continue
                head = offsets[tree] + heads[word]
                out[head, FIRST_DEPENDENT] = word
                out[head, SIZE] += out[word, SIZE]
                if word < head:
                    out[head, FIRST_WORD] = word if out[word, FIRST_WORD] < 0 else out[word, FIRST_WORD]
                else:
                    out[head, FIRST_RIGHT_DEPENDENT] = word
                if out[head, LAST_DEPENDENT] < 0:
                    out[head, LAST_DEPENDENT] = word
                    if word > head:
                        out[head, LAST_WORD] = word if out[word, LAST_WORD] < 0 else out[word, LAST_WORD]
    return result


def neighbours(source):
    """[words, 4]: each word's head, and its nearest sibling to the left and to the right, or -1; and its rank among
    its siblings."""
    cdef const int32_t[::1] offsets = source.offsets
    cdef const int32_t[::1] heads = source.heads
    result = np.full((heads.shape[0], 4), -1, np.int32)
    cdef int32_t[:, ::1] out = result
    cdef int32_t[::1] latest = np.full(heads.shape[0], -1, np.int32)
    cdef Py_ssize_t tree
    cdef int32_t word, head, left
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            for word in range(offsets[tree], offsets[tree + 1]):
                if heads[word] >= 0:
                    head = offsets[tree] + heads[word]
                    left = latest[head]
                    latest[head] = word
                    out[word, HEAD] = head
                    out[word, LEFT] = left
                    out[word, RANK] = out[left, RANK] + 1 if left >= 0 else 0
                    if left >= 0:
                        out[left, RIGHT] = word
    return result


cdef struct Relation:
    int32_t kind
    int32_t word  # the sibling that the other word lies under, else that word itself


cdef inline Relation relation_of(const int32_t *around, int32_t word, int32_t other) noexcept nogil:
    """How `other`, which may be NONE, lies to a word. `around` is from `neighbours`."""
    cdef int32_t parent = around[4 * word + HEAD]
    cdef int32_t top = other
    if other < 0:
        return Relation(UNLINKED, other)
    if other == parent:
        return Relation(PARENT, other)
    while top >= 0 and around[4 * top + HEAD] != parent:
        top = around[4 * top + HEAD]
    if top == word:
        return Relation(INSIDE, other)
    if top < 0:
        return Relation(OUTSIDE_RIGHT if other > word else OUTSIDE_LEFT, other)
    cdef int32_t distance = min(abs(around[4 * top + RANK] - around[4 * word + RANK]), REACH)
    cdef bint is_same_side = (top < parent) == (word < parent)
    return Relation(SIBLING + 8 * (distance - 1) + 4 * (top < word) + 2 * is_same_side + (top == other), top)


def relation(const int32_t[:, ::1] around, int32_t word, int32_t other):
    """`relation_of`, as a kind and a word."""
    require(0 <= word < around.shape[0] and other < around.shape[0] and around.shape[1] == 4, "an id is out of range")
    cdef Relation found = relation_of(&around[0, 0], word, other)
    return found.kind, found.word


cdef inline int32_t distance_id(int32_t distance) noexcept nogil:
    return max(-FARTHEST, min(distance, FARTHEST)) + FARTHEST


cdef object rows_of(Sequences rows, Py_ssize_t width):
    """As an array, which ends the use of `rows`."""
    return hand_over(&rows.values).reshape(-1, width)


@cython.final
cdef class Summaries:
    """Numbers the summaries of the subtrees of some trees, among `rows`. `ids` has a row for each word, and a last one
    for no word."""

    cdef const int32_t[:, ::1] ids, outlines
    cdef int32_t[:, ::1] known  # for each row of `ids`, its number without and with its subtree, or NONE
    cdef int32_t n_words
    cdef Sequences rows

    def __cinit__(self, trees, ids, Sequences rows not None):
        self.ids = ids
        self.outlines = outlines(trees)
        self.n_words = self.outlines.shape[0]
        self.known = np.full((self.n_words + 1, 2), NONE, np.int32)
        self.rows = rows
        require(self.ids.shape[0] == self.n_words + 1 and self.ids.shape[1] == OWN_IDS, "shapes differ")

    cdef int32_t number(self, int32_t word, bint with_subtree) except -1 nogil:
        cdef int32_t row[SUMMARY_WIDTH]
        cdef int32_t i, j, other
        if not NONE <= word < self.n_words:
            raise ValueError("an id is out of range")
        if word == NONE:
            word = self.n_words
            with_subtree = False
        if self.known[word, with_subtree] == NONE:
            for j in range(OWN_IDS):
                row[j] = self.ids[word, j]
            for i in range(SIZE):
                other = self.outlines[word, i] if with_subtree else NONE
                for j in range(OTHER_IDS):
                    row[OWN_IDS + i * OTHER_IDS + j] = self.ids[self.n_words if other == NONE else other, j]
            row[SUMMARY_WIDTH - 1] = min(self.outlines[word, SIZE], LARGEST) if with_subtree else 0
            self.known[word, with_subtree] = self.rows.number(row, SUMMARY_WIDTH)
        return self.known[word, with_subtree]


cdef struct Context:
    int32_t inserted  # these five are source summaries
    int32_t parent
    int32_t left_sibling
    int32_t right_sibling
    int32_t grandparent
    int32_t distance
    int32_t alone     # in pre-training, the target summary of the inserted subtree


cdef struct Item:
    int32_t context
    int32_t target
    int32_t source
    int32_t relation
    int32_t distance


cdef struct Position:
    int32_t before      # members of runs
    int32_t all_before
    int32_t after
    int32_t all_after
    int32_t distance


@cython.final
cdef class Encoder:
    """`feed` has the fields of a `Feed` for the `Examples`. If they are `alone`, their source is a target tree too."""

    cdef const int32_t[::1] offsets, inserted, source_parents, source_distances, counterparts
    cdef const int32_t[::1] afters, target_parents, target_distances
    cdef const int32_t[:, ::1] around
    cdef bint alone
    cdef Summaries source, target
    cdef Sequences contexts, items, runs
    cdef Pool run, positions, first_positions, scored
    cdef readonly tuple feed

    def __cinit__(self, examples, source_ids, target_ids, bint alone):
        cdef Sequences source_rows = Sequences()
        cdef Sequences target_rows = Sequences()
        cdef Py_ssize_t example
        self.offsets = examples.offsets
        self.inserted = examples.inserted
        self.source_parents = examples.source_parent
        self.source_distances = examples.source_distance
        self.counterparts = examples.counterparts
        self.afters = examples.after
        self.target_parents = examples.target_parent
        self.target_distances = examples.target_distance
        self.around = neighbours(examples.source)
        self.alone = alone
        self.source = Summaries(examples.source, source_ids, target_rows if alone else source_rows)
        self.target = Summaries(examples.target, target_ids, target_rows)
        self.contexts = Sequences()
        self.items = Sequences()
        self.runs = Sequences()
        require_ids(&self.inserted[0], self.inserted.shape[0], self.source.n_words)
        require_ids(&self.source_parents[0], self.source_parents.shape[0], self.source.n_words)
        require(examples.counterparts.max(initial=NONE) < self.source.n_words, "an id is out of range")
        with nogil:
            for example in range(self.inserted.shape[0]):
                self.add_example(example)
        rows = {
            "source": rows_of(source_rows, SUMMARY_WIDTH),
            "target": rows_of(target_rows, SUMMARY_WIDTH),
            "context": rows_of(self.contexts, sizeof(Context) // sizeof(int32_t)),
            "item": rows_of(self.items, sizeof(Item) // sizeof(int32_t)),
            "position": hand_over(&self.positions).reshape(-1, sizeof(Position) // sizeof(int32_t)),
        }
        self.feed = rows, hand_over(&self.scored), hand_over(&self.runs.values), hand_over(&self.runs.starts)

    def __dealloc__(self):
        release(&self.run)
        release(&self.positions)
        release(&self.first_positions)
        release(&self.scored)

    cdef int32_t number_context(self, Py_ssize_t example) except -1 nogil:
        cdef int32_t word = self.inserted[example]
        cdef Context context = Context(NONE, NONE, NONE, NONE, NONE, distance_id(0), NONE)
        if self.alone:
            context.alone = self.source.number(word, True)
        else:
            context.inserted = self.source.number(word, True)
            context.parent = self.source.number(self.around[word, HEAD], True)
            context.left_sibling = self.source.number(self.around[word, LEFT], True)
            context.right_sibling = self.source.number(self.around[word, RIGHT], True)
            context.grandparent = self.source.number(self.around[self.source_parents[example], HEAD], True)
            context.distance = distance_id(self.source_distances[example])
        return self.contexts.number(<int32_t *>&context, sizeof(Context) // sizeof(int32_t))

    cdef int32_t number_item(self, Py_ssize_t example, int32_t context, int32_t position) except -1 nogil:
        """That to the right of a position: a sibling, or the parent. The parent's subtree holds the answer, so it is
        seen bare."""
        cdef int32_t sibling = self.afters[position]
        cdef int32_t distance = self.target_distances[position]
        cdef Item item = Item(context, NONE, NONE, UNLINKED, distance_id(distance - (distance > 0)))
        cdef int32_t counterpart
        cdef Relation relation
        if sibling == NONE:
            item.target = self.target.number(self.target_parents[position], False)
            counterpart = self.source_parents[example]
        else:
            item.target = self.target.number(sibling, True)
            counterpart = self.counterparts[sibling]
        if not self.alone:
            relation = relation_of(&self.around[0, 0], self.inserted[example], counterpart)
            item.source = self.source.number(relation.word, True)
            item.relation = relation.kind
        return self.items.number(<int32_t *>&item, sizeof(Item) // sizeof(int32_t))

    cdef int add_example(self, Py_ssize_t example) except -1 nogil:
        """Its items are a run. Examples with the same run share their positions."""
        cdef int32_t first = self.offsets[example]
        cdef int32_t n_items = self.offsets[example + 1] - first - 1
        cdef int32_t context = self.number_context(example)
        cdef int32_t first_member = count(&self.runs.values)
        cdef int32_t i, before, after
        self.run.used = 0
        for i in range(n_items):
            push(&self.run, self.number_item(example, context, first + i))
        cdef int32_t run = self.runs.number(ints(&self.run), n_items)
        if run == count(&self.first_positions):
            push(&self.first_positions, self.positions.used // sizeof(Position))
            for i in range(n_items + 1):
                before = first_member + i - 1 if i > 0 else NONE
                after = first_member + i if i < n_items else NONE
                (<Position *>claim(&self.positions, sizeof(Position)))[0] = Position(
                    before, before, after, after, distance_id(self.target_distances[first + i]))
        for i in range(n_items + 1):
            push(&self.scored, ints(&self.first_positions)[run] + i)
        return 0

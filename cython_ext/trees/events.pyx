"""Projective trees to the events of a relational dependency language model.

A node is a word or, after the words, a group: a node with no head word. Each has a list of entries, which are
its child nodes and a marker for each of its own words, in sentence order.
"""
cimport cython
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport require
from cython_ext.containers.views cimport View, ints

import numpy as np

cdef object empty = np.empty, int32 = np.int32

cdef enum:
    UNATTACHED = -2
    TOP = -1


cdef struct Item:
    int32_t word    # input ids
    int32_t label
    int32_t label_target
    int32_t word_target  # -1: no word event
    int32_t owner   # the word that the item's events are counted under


cdef struct Node:
    Item item
    int32_t parent
    int32_t first   # of its entries, or -1
    int32_t last


cdef struct Entry:
    int32_t node    # -1 for a marker
    int32_t next


cdef inline Item reserved(tuple ids, int start):
    return Item(ids[start], ids[start + 1], ids[start + 2], -1, -1)


cdef inline const int32_t *column(array, Py_ssize_t n) except? NULL:
    cdef View view = ints(array, 1)
    require(n < 0 or view.shape[0] == n, "one id per word is needed")
    return view.ints


@cython.final
cdef class Extractor:
    """Writes events as rows: left, right and up context (words, then labels), then what is predicted."""

    cdef int32_t left, right, up, width, dummy, null
    cdef Item start, stop, root, marker
    cdef Node *nodes
    cdef Entry *entries
    cdef Item *items
    cdef int32_t n_entries
    cdef int32_t *ancestors
    cdef int32_t *label_owners
    cdef int32_t *word_owners
    cdef int32_t *label_events
    cdef int32_t *word_events
    cdef Py_ssize_t n_labels, n_words

    def __cinit__(self, int left, int right, int up, tuple ids):
        """`ids`: the word, label and predicted label of the start, stop, root and head markers; the word of a node
        that has none; and the label of a word that has none."""
        require(min(left, right, up) >= 0, "context sizes must not be negative")
        self.left, self.right, self.up, self.width = left, right, up, 2 * (left + right + up)
        self.start, self.stop = reserved(ids, 0), reserved(ids, 3)
        self.root, self.marker = reserved(ids, 6), reserved(ids, 9)
        self.dummy, self.null = ids[12:]

    cdef inline void append(self, int32_t parent, int32_t node) noexcept nogil:
        self.entries[self.n_entries] = Entry(node, -1)
        if self.nodes[parent].first < 0:
            self.nodes[parent].first = self.n_entries
        else:
            self.entries[self.nodes[parent].last].next = self.n_entries
        self.nodes[parent].last = self.n_entries
        self.n_entries += 1

    cdef inline void set_ancestors(self, int32_t node) noexcept nogil:
        cdef int32_t j
        cdef Item *item
        for j in range(self.up - 1, -1, -1):
            item = &self.root if node == TOP else &self.nodes[node].item
            self.ancestors[j], self.ancestors[self.up + j] = item.word, item.label
            if node != TOP:
                node = self.nodes[node].parent

    cdef inline void emit(self, int32_t n_items, bint with_labels) noexcept nogil:
        """Writes the events of `items`, which are siblings."""
        cdef int32_t i, j
        cdef int32_t *row
        cdef int32_t *slot
        cdef Item *item
        for i in range(n_items):
            slot = row = self.label_events + self.n_labels * (self.width + 1)
            for j in range(self.left):
                item = &self.items[i - self.left + j] if i + j >= self.left else &self.start
                slot[j], slot[self.left + j] = item.word, item.label
            slot += 2 * self.left
            for j in range(self.right):
                item = &self.items[i + 1 + j] if i + 1 + j < n_items else &self.stop
                slot[j], slot[self.right + j] = item.word, item.label
            slot += 2 * self.right
            for j in range(2 * self.up):
                slot[j] = self.ancestors[j]
            item = &self.items[i]
            if with_labels:
                row[self.width], self.label_owners[self.n_labels] = item.label_target, item.owner
                self.n_labels += 1
            if item.word_target >= 0:
                slot = self.word_events + self.n_words * (self.width + 2)
                for j in range(self.width):
                    slot[j] = row[j]
                slot[self.width], slot[self.width + 1] = item.label, item.word_target
                self.word_owners[self.n_words] = item.owner
                self.n_words += 1

    cdef inline int32_t add_marker(self, int32_t n_items, Item marker, int32_t node) noexcept nogil:
        marker.owner = self.nodes[node].item.owner
        self.items[n_items] = marker
        return n_items + 1

    cdef void emit_node(self, int32_t node) noexcept nogil:
        cdef int32_t n_items = 0, entry = self.nodes[node].first
        if self.nodes[node].parent == TOP:
            self.items[0] = self.nodes[node].item
            self.set_ancestors(TOP)
            self.emit(1, entry >= 0)  # a bare word has no entries and no label
        if entry < 0:
            return
        if self.right:
            n_items = self.add_marker(n_items, self.start, node)
        while entry >= 0:
            if self.entries[entry].node < 0:
                n_items = self.add_marker(n_items, self.marker, node)
            else:
                self.items[n_items] = self.nodes[self.entries[entry].node].item
                n_items += 1
            entry = self.entries[entry].next
        if self.left:
            n_items = self.add_marker(n_items, self.stop, node)
        self.set_ancestors(node)
        self.emit(n_items, True)

    def extract(self, trees, inputs_by_word, targets_by_word, inputs_by_symbol, targets_by_symbol):
        """Word events [n, C + 2], their owners, label events [m, C + 1] and their owners.

        The first two arrays have the id of each word of `trees`, the others that of each symbol as a label.
        """
        cdef View sentences = ints(trees.offsets, 1)
        cdef Py_ssize_t tree, n_trees = sentences.shape[0] - 1, total = sentences.ints[n_trees], most = 1
        cdef const int32_t *offsets = sentences.ints
        cdef const int32_t *group_offsets = column(trees.group_offsets, n_trees + 1)
        cdef const int32_t *heads = column(trees.heads, total)
        cdef const int32_t *labels = column(trees.labels, total)
        cdef const int32_t *groups = column(trees.groups, total)
        cdef const int32_t *group_labels = column(trees.group_labels, -1)
        cdef const int32_t *group_parents = column(trees.group_parents, -1)
        cdef const int32_t *word_inputs = column(inputs_by_word, total)
        cdef const int32_t *word_targets = column(targets_by_word, total)
        cdef const int32_t *label_inputs = column(inputs_by_symbol, -1)
        cdef const int32_t *label_targets = column(targets_by_symbol, -1)
        for tree in range(n_trees):
            most = max(most, offsets[tree + 1] - offsets[tree] + group_offsets[tree + 1] - group_offsets[tree] + 1)
        memory = empty(most * (sizeof(Node) + 2 * sizeof(Entry) + 3 * sizeof(Item)) // 4 + 2 * self.up, int32)
        self.nodes = <Node *>ints(memory, 1).ints
        self.entries = <Entry *>(self.nodes + most)
        self.items = <Item *>(self.entries + 2 * most)
        self.ancestors = <int32_t *>(self.items + 3 * most)
        cdef Py_ssize_t room = (total + group_offsets[n_trees]) * (2 + (self.left > 0) + (self.right > 0)) + 1
        label_events, word_events = empty((room, self.width + 1), int32), empty((total, self.width + 2), int32)
        label_owners, word_owners = empty(room, int32), empty(total, int32)
        self.label_events, self.word_events = ints(label_events, 2).ints, ints(word_events, 2).ints
        self.label_owners, self.word_owners = ints(label_owners, 1).ints, ints(word_owners, 1).ints
        self.n_labels = self.n_words = 0
        cdef int32_t first, first_group, n, n_nodes, word, node, label, group, parent, at = 0, governor = TOP
        with nogil:
            for tree in range(n_trees):
                first, n = offsets[tree], offsets[tree + 1] - offsets[tree]
                first_group = group_offsets[tree]
                n_nodes = n + group_offsets[tree + 1] - first_group
                self.n_entries = 0
                for node in range(n):
                    at, label = first + node, labels[first + node]
                    self.nodes[node] = Node(
                        Item(word_inputs[at], label_inputs[label] if label else self.null,
                             label_targets[label], word_targets[at], at), UNATTACHED, -1, -1)
                for node in range(n, n_nodes):
                    label = group_labels[first_group + node - n]
                    self.nodes[node] = Node(
                        Item(self.dummy, label_inputs[label], label_targets[label], -1, -1), UNATTACHED, -1, -1)
                # Going left to right, a node is reached first through its leftmost word: siblings come in order.
                for word in range(n):
                    node = word if labels[first + word] else heads[first + word]
                    if node < 0:
                        self.nodes[word].parent = TOP
                        continue
                    self.append(node, -1)
                    while node != TOP and self.nodes[node].parent == UNATTACHED:
                        if node < n:
                            governor, group = heads[first + node], groups[first + node]
                            at = first + node
                        else:
                            group = group_parents[first_group + node - n]
                            self.nodes[node].item.owner = at
                        parent = self.nodes[node].parent = n + group if group >= 0 else governor
                        if parent != TOP:
                            self.append(parent, node)
                        node = parent
                for node in range(n_nodes):
                    self.emit_node(node)
        return (word_events[:self.n_words], word_owners[:self.n_words],
                label_events[:self.n_labels], label_owners[:self.n_labels])

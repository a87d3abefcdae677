"""Building the trie of a rule table's source sides. Its nodes are numbered level by level."""
cimport cython
from libc.string cimport memset

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport Pool, claim, release
from cython_ext.containers.records cimport records_of

import numpy as np


cdef struct Node:
    int32_t symbol
    int32_t n_children
    int32_t n_rules


@cython.final
cdef class Reader:
    """Goes through the source sides of one length."""

    cdef object parts, part
    cdef int32_t length
    cdef const Source *current  # NULL after the last
    cdef Py_ssize_t n_left      # in this part, the current one included

    def __cinit__(self, parts, int32_t length):
        self.parts = (part for part in parts if len(part))
        self.length = length
        self.read_part()

    cdef int read_part(self) except -1:
        self.part = next(self.parts, None)
        self.current = NULL
        if self.part is not None:
            self.current = <Source *>records_of(self.part, sizeof(Source))
            self.n_left = len(self.part)
        return 0

    cdef inline int advance(self) except -1:
        self.current += 1
        self.n_left -= 1
        return 0 if self.n_left else self.read_part()


cdef Reader earliest(list readers):
    """The one whose source side comes first in a dictionary; None if all are done."""
    cdef Reader reader
    cdef Reader best = None
    for reader in readers:
        if reader.current and (best is None or compare_symbols(reader.current.symbols, best.current.symbols) < 0):
            best = reader
    return best


@cython.final
cdef class Trie:
    cdef Pool[MAX_SOURCE + 1] levels
    cdef Source previous

    def __cinit__(self):
        memset(&self.previous, -1, sizeof(Source))
        (<Node *>claim(&self.levels[0], sizeof(Node)))[0] = Node(0, 0, 0)

    def __dealloc__(self):
        for level in range(MAX_SOURCE + 1):
            release(&self.levels[level])

    cdef inline Node *latest(self, int32_t level) noexcept nogil:
        return <Node *>(self.levels[level].data + self.levels[level].used) - 1

    cdef int add(self, const Source *source, int32_t length) except -1 nogil:
        """Source sides come as in a dictionary, so the nodes that one shares are the latest of their levels."""
        cdef int32_t level
        for level in range(common_prefix(source.symbols, self.previous.symbols), length):
            self.latest(level).n_children += 1
            (<Node *>claim(&self.levels[level + 1], sizeof(Node)))[0] = Node(source.symbols[level], 0, 0)
        self.latest(length).n_rules = source.n_rules
        self.previous = source[0]
        return 0

    cdef dict arrays(self):
        cdef Py_ssize_t level, index
        cdef Py_ssize_t n_nodes = 0
        for level in range(MAX_SOURCE + 1):
            n_nodes += self.levels[level].used // sizeof(Node)
        cdef int32_t[::1] branches = np.empty(n_nodes + 1, np.int32)
        cdef int32_t[::1] symbols = np.empty(n_nodes, np.int32)
        cdef int32_t[::1] rule_offsets = np.empty(n_nodes + 1, np.int32)
        cdef const Node *node
        cdef Py_ssize_t number = 0
        branches[0] = 1
        rule_offsets[0] = 0
        for level in range(MAX_SOURCE + 1):
            for index in range(self.levels[level].used // <Py_ssize_t>sizeof(Node)):
                node = <Node *>self.levels[level].data + index
                symbols[number] = node.symbol
                branches[number + 1] = branches[number] + node.n_children
                rule_offsets[number + 1] = rule_offsets[number] + node.n_rules
                number += 1
            release(&self.levels[level])
        return {
            "branches": np.asarray(branches),
            "branch_symbols": np.asarray(symbols),
            "rule_offsets": np.asarray(rule_offsets),
        }


def build_trie(by_length):
    """The trie's arrays, as `RuleTable` describes them. `by_length` has, for each length from 1 up, an iterable of
    arrays of `Source`, which are in order."""
    require(len(by_length) <= MAX_SOURCE, "a source side is too long")
    cdef list readers = [Reader(parts, length) for length, parts in enumerate(by_length, 1)]
    cdef Trie trie = Trie()
    cdef Reader reader = earliest(readers)
    while reader is not None:
        trie.add(reader.current, reader.length)
        reader.advance()
        reader = earliest(readers)
    return trie.arrays()

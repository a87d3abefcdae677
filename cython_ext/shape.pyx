"""The shape of dependency trees. A head is an index within its sentence, or -1 for a root."""
from libc.stdint cimport int32_t
from libc.stdlib cimport abs

from cython_ext.checks cimport longest, require, require_ids

import numpy as np


def find_fault(const int32_t[::1] offsets, const int32_t[::1] heads):
    """The first word whose head is outside its sentence or that lies on a cycle; -1 if there is none."""
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, at
    cdef int32_t[::1] reached_from = np.empty(longest(offsets), np.int32)
    for tree in range(offsets.shape[0] - 1):
        first, n = offsets[tree], offsets[tree + 1] - offsets[tree]
        for word in range(n):
            if not -1 <= heads[first + word] < n:
                return first + word
            reached_from[word] = -1
        for word in range(n):
            at = word
            while at >= 0 and reached_from[at] < 0:
                reached_from[at] = word
                at = heads[first + at]
            if at >= 0 and reached_from[at] == word:
                return first + at
    return -1


def check(trees, Py_ssize_t n_symbols):
    """Raises ValueError unless columns of the right lengths describe trees, which other kernels rely on."""
    cdef const int32_t[::1] offsets = trees.offsets, heads = trees.heads, labels = trees.labels
    cdef const int32_t[::1] groups = trees.groups, group_offsets = trees.group_offsets
    cdef const int32_t[::1] group_parents = trees.group_parents, column
    cdef Py_ssize_t tree, i
    for column in trees.words, trees.tags, trees.labels, trees.group_labels:
        require_ids(&column[0], column.shape[0], n_symbols)
    require(find_fault(offsets, heads) < 0, "a head is outside its sentence or on a cycle")
    for tree in range(offsets.shape[0] - 1):
        for i in range(offsets[tree], offsets[tree + 1]):
            require(-1 <= groups[i] < group_offsets[tree + 1] - group_offsets[tree], "a group is out of range")
            require(heads[i] < 0 or labels[offsets[tree] + heads[i]] != 0, "a word with no label has dependents")
        for i in range(group_offsets[tree], group_offsets[tree + 1]):
            require(-1 <= group_parents[i] < i - group_offsets[tree], "a group must come after its parent")


cdef bint spans_stranger(const int32_t *heads, int32_t word) noexcept nogil:
    """Whether the word's arc passes over a word that its head does not dominate."""
    cdef int32_t head = heads[word], low = min(word, head), high = max(word, head), inner, at
    for inner in range(low + 1, high):
        # A word whose head is inside the span is dominated if that head is, so only the others need a climb.
        at = heads[inner]
        if not low <= at <= high:
            while at >= 0 and at != head:
                at = heads[at]
            if at < 0:
                return True
    return False


def lift(const int32_t[::1] offsets, int32_t[::1] heads, int32_t[::1] groups):
    """Makes the trees projective in place, by lifting the shortest offending arc until none is left."""
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, shortest, length
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first, n = offsets[tree], offsets[tree + 1] - offsets[tree]
            while True:
                shortest, length = -1, n
                for word in range(n):
                    if (heads[first + word] >= 0 and abs(heads[first + word] - word) < length
                            and spans_stranger(&heads[first], word)):
                        shortest, length = first + word, abs(heads[first + word] - word)
                if shortest < 0:
                    break
                groups[shortest] = groups[first + heads[shortest]]
                heads[shortest] = heads[first + heads[shortest]]


def top_down(const int32_t[::1] offsets, const int32_t[::1] heads):
    """The word indices of projective trees in depth-first order, heads first, and each word's depth."""
    order_array, depth_array = np.empty(heads.shape[0], np.int32), np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] order = order_array, depths = depth_array
    cdef Py_ssize_t tree, done = 0
    cdef int32_t first, word, at, unseen, depth, step
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first = offsets[tree]
            for word in range(offsets[tree + 1] - first):
                at, unseen = word, 0
                while at >= 0 and depths[first + at] < 0:
                    at, unseen = heads[first + at], unseen + 1
                depth = depths[first + at] + 1 if at >= 0 else 0
                at = word
                for step in range(unseen - 1, -1, -1):
                    order[done + step], depths[first + at] = first + at, depth + step
                    at = heads[first + at]
                done += unseen
    return order_array, depth_array


def extents(const int32_t[::1] offsets, const int32_t[::1] heads):
    """For each word of projective trees, where in its sentence its subtree starts and ends."""
    start_array, end_array = np.full(heads.shape[0], -1, np.int32), np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] starts = start_array, ends = end_array
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, at
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first, n = offsets[tree], offsets[tree + 1] - offsets[tree]
            for word in range(n):
                at = word
                while at >= 0 and starts[first + at] < 0:
                    starts[first + at], at = word, heads[first + at]
                at = n - 1 - word
                while at >= 0 and ends[first + at] < 0:
                    ends[first + at], at = n - word, heads[first + at]
    return start_array, end_array

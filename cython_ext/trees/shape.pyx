"""The shape of dependency trees. A head is an index within its sentence, or -1 for a root."""
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t
from libc.stdlib cimport abs

from cython_ext.containers.checks cimport longest, require, require_ids

import numpy as np

from cython_ext.errors import InputError


def find_fault(const int32_t[::1] offsets, const int32_t[::1] heads):
    """The first word whose head is outside its sentence or that lies on a cycle; -1 if there is none."""
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, at
    cdef int32_t[::1] reached_from = np.empty(longest(offsets), np.int32)
    for tree in range(offsets.shape[0] - 1):
        first = offsets[tree]
        n = offsets[tree + 1] - offsets[tree]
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


cdef enum:
    MOST_LIFTS = 50_000  # in a sentence


cdef inline bint is_below(const int32_t *heads, int32_t word, int32_t head, int32_t *stamps,
                          int32_t stamp) noexcept nogil:
    """Whether `head` dominates the word. The words passed are stamped as dominated, so stop at the first False."""
    while word >= 0 and word != head and stamps[word] != stamp:
        stamps[word] = stamp
        word = heads[word]
    return word >= 0


cdef void mark_offenders(const int32_t *heads, int32_t head, int32_t low, int32_t high, int32_t *lengths,
                         int32_t *stamps, int32_t *stamp) noexcept nogil:
    """For the head's dependents from `low` to `high`, sets the length of an arc that passes over a word that the
    head does not dominate, and 0 for any other."""
    cdef int32_t step, word
    cdef bint passed
    for step in range(-1, 2, 2):
        stamp[0] += 1
        word = head + step
        passed = False
        while low <= word <= high:
            if heads[word] == head:
                lengths[word] = abs(word - head) if passed else 0
            else:
                passed = passed or not is_below(heads, word, head, stamps, stamp[0])
            word += step


def lift(const int32_t[::1] offsets, int32_t[::1] heads, int32_t[::1] groups):
    """Makes the trees projective in place, by lifting the shortest offending arc until none is left."""
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, head, shortest, lifts, stamp
    cdef int32_t[:, ::1] scratch = np.empty((4, longest(offsets) + 1), np.int32)
    cdef int32_t *own
    cdef int32_t *lengths = &scratch[0, 0]
    cdef int32_t *stamps = &scratch[1, 0]
    cdef int32_t *lows = &scratch[2, 0]  # no dependent of a word lies outside these
    cdef int32_t *highs = &scratch[3, 0]
    for tree in range(offsets.shape[0] - 1):
        first = offsets[tree]
        n = offsets[tree + 1] - offsets[tree]
        own = &heads[offsets[tree]]
        stamp = 0
        for word in range(n):
            lengths[word] = 0
            stamps[word] = 0
            lows[word] = word
            highs[word] = word
        for word in range(n):
            if own[word] >= 0:
                lows[own[word]] = min(lows[own[word]], word)
                highs[own[word]] = max(highs[own[word]], word)
        for word in range(n):
            if highs[word] - lows[word] > 1:
                mark_offenders(own, word, lows[word], highs[word], lengths, stamps, &stamp)
        for lifts in range(MOST_LIFTS + 1):
            shortest = -1
            for word in range(n):
                if lengths[word] and (shortest < 0 or lengths[word] < lengths[shortest]):
                    shortest = word
            if shortest < 0:
                break
            # Only the old head loses words, and only the new one gains an arc.
            head = own[shortest]
            own[shortest] = own[head]
            groups[first + shortest] = groups[first + head]
            lengths[shortest] = 0
            mark_offenders(own, head, lows[head], highs[head], lengths, stamps, &stamp)
            head = own[head]
            if head >= 0:
                lows[head] = min(lows[head], shortest)
                highs[head] = max(highs[head], shortest)
                mark_offenders(own, head, lows[head], highs[head], lengths, stamps, &stamp)
            PyErr_CheckSignals()
        else:
            raise InputError(f"a tree of {n} words needs over {MOST_LIFTS} lifts to be projective; check its heads")


def top_down(const int32_t[::1] offsets, const int32_t[::1] heads):
    """The word indices of projective trees in depth-first order, heads first, and each word's depth."""
    order_array = np.empty(heads.shape[0], np.int32)
    depth_array = np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] order = order_array, depths = depth_array
    cdef Py_ssize_t tree, done = 0
    cdef int32_t first, word, at, unseen, depth, step
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first = offsets[tree]
            for word in range(offsets[tree + 1] - first):
                at = word
                unseen = 0
                while at >= 0 and depths[first + at] < 0:
                    at = heads[first + at]
                    unseen += 1
                depth = depths[first + at] + 1 if at >= 0 else 0
                at = word
                for step in range(unseen - 1, -1, -1):
                    order[done + step] = first + at
                    depths[first + at] = depth + step
                    at = heads[first + at]
                done += unseen
    return order_array, depth_array


def extents(const int32_t[::1] offsets, const int32_t[::1] heads):
    """For each word of projective trees, where in its sentence its subtree starts and ends."""
    start_array = np.full(heads.shape[0], -1, np.int32)
    end_array = np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] starts = start_array, ends = end_array
    cdef Py_ssize_t tree
    cdef int32_t first, n, word, at
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first = offsets[tree]
            n = offsets[tree + 1] - offsets[tree]
            for word in range(n):
                at = word
                while at >= 0 and starts[first + at] < 0:
                    starts[first + at] = word
                    at = heads[first + at]
                at = n - 1 - word
                while at >= 0 and ends[first + at] < 0:
                    ends[first + at] = n - word
                    at = heads[first + at]
    return start_array, end_array

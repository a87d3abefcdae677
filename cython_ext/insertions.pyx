"""Aligned projective trees to insertion examples."""
from libc.stdint cimport int32_t

from cython_ext.checks cimport longest, require, require_ids
from cython_ext.shape import top_down

import numpy as np


cdef Py_ssize_t dependents(const int32_t *heads, const int32_t *labels, int32_t n, int32_t parent,
                           int32_t without, int32_t *row) noexcept nogil:
    """Lists the parent and its dependents in sentence order, leaving one out, and returns their number."""
    cdef int32_t word
    cdef Py_ssize_t size = 0
    for word in range(n):
        if word == parent or heads[word] == parent and labels[word] and word != without:
            row[size] = word
            size += 1
    return size


cdef inline int32_t gap_of(const int32_t *row, Py_ssize_t size, int32_t word) noexcept nogil:
    cdef int32_t gap = 0
    while gap < size and row[gap] < word:
        gap += 1
    return gap


cdef inline int32_t distance(int32_t gap, int32_t parent_place) noexcept nogil:
    """+1 in the gap just left of the parent, -1 just right of it, and so outwards."""
    return parent_place - gap + 1 if gap <= parent_place else parent_place - gap


def extract(source, target, links, const int32_t[::1] sentences):
    """Examples [n, 6] and positions [m, 4] for target tree i, its links, and source tree sentences[i].

    An example is (target tree, inserted word, source parent, distance, number of positions, true position).
    A position is (sibling before, sibling after, target parent, distance). Words are indices into the
    columns of their side; -1 is no sibling.
    """
    cdef const int32_t[::1] s_offsets = source.offsets, s_heads = source.heads, s_labels = source.labels
    cdef const int32_t[::1] t_offsets = target.offsets, t_heads = target.heads, t_labels = target.labels
    cdef const int32_t[::1] l_offsets = links.offsets, l_source = links.source, l_target = links.target
    cdef const int32_t[::1] depths = top_down(t_offsets, t_heads)[1]
    cdef Py_ssize_t n_trees = sentences.shape[0]
    require(t_offsets.shape[0] == l_offsets.shape[0] == n_trees + 1, "each tree needs links and a source")
    require_ids(&sentences[0], n_trees, s_offsets.shape[0] - 1)
    cdef int32_t[::1] mapped = np.empty(longest(s_offsets), np.int32)
    cdef int32_t[::1] row = np.empty(max(longest(s_offsets), longest(t_offsets)), np.int32)
    cdef int32_t[:, ::1] examples = np.empty((l_source.shape[0], 6), np.int32)
    cdef int32_t[:, ::1] positions = np.empty((4 * l_source.shape[0], 4), np.int32)
    cdef Py_ssize_t tree, link, size, n = 0, m = 0
    cdef int32_t s, s_size, t, t_size, word, other, s_parent, t_parent, t_child, place, gap
    with nogil:
        for tree in range(n_trees):
            s, t = s_offsets[sentences[tree]], t_offsets[tree]
            s_size, t_size = s_offsets[sentences[tree] + 1] - s, t_offsets[tree + 1] - t
            for word in range(s_size):
                mapped[word] = -1
            for link in range(l_offsets[tree], l_offsets[tree + 1]):
                if not (0 <= l_source[link] < s_size and 0 <= l_target[link] < t_size):
                    raise ValueError("a link is out of range")
                word, other = l_target[link], mapped[l_source[link]]
                if (other < 0 or depths[t + word] < depths[t + other]
                        or depths[t + word] == depths[t + other] and word < other):
                    mapped[l_source[link]] = word
            for word in range(s_size):
                s_parent, t_child = s_heads[s + word], mapped[word]
                if s_parent < 0 or t_child < 0 or not s_labels[s + word] or not t_labels[t + t_child]:
                    continue
                t_parent = mapped[s_parent]
                if t_parent < 0 or t_heads[t + t_child] != t_parent:
                    continue
                size = dependents(&s_heads[s], &s_labels[s], s_size, s_parent, word, &row[0])
                examples[n, 0], examples[n, 1], examples[n, 2] = tree, s + word, s + s_parent
                examples[n, 3] = distance(gap_of(&row[0], size, word), gap_of(&row[0], size, s_parent))
                size = dependents(&t_heads[t], &t_labels[t], t_size, t_parent, t_child, &row[0])
                examples[n, 4], examples[n, 5] = size + 1, gap_of(&row[0], size, t_child)
                n += 1
                if m + size >= positions.shape[0]:
                    with gil:
                        positions = np.resize(positions, (2 * (m + size + 1), 4))
                place = gap_of(&row[0], size, t_parent)
                for gap in range(size + 1):
                    positions[m, 0] = t + row[gap - 1] if gap > 0 and gap - 1 != place else -1
                    positions[m, 1] = t + row[gap] if gap < size and gap != place else -1
                    positions[m, 2], positions[m, 3] = t + t_parent, distance(gap, place)
                    m += 1
    return np.asarray(examples[:n]), np.asarray(positions[:m])

"""Projective trees to insertion examples. Words are given as indices into the columns of their side."""
from libc.stdint cimport int32_t

from cython_ext.checks cimport longest, require, require_ids
from cython_ext.shape import top_down

import numpy as np


def aligned_arcs(source, target, links, const int32_t[::1] sentences):
    """[n, 5]: target tree, source dependent and parent, target dependent and parent, for each source arc whose
    words map to a target arc. Target tree i and its links go with source tree sentences[i]."""
    cdef const int32_t[::1] s_offsets = source.offsets, s_heads = source.heads, s_labels = source.labels
    cdef const int32_t[::1] t_offsets = target.offsets, t_heads = target.heads, t_labels = target.labels
    cdef const int32_t[::1] l_offsets = links.offsets, l_source = links.source, l_target = links.target
    cdef const int32_t[::1] depths = top_down(t_offsets, t_heads)[1]
    cdef Py_ssize_t n_trees = sentences.shape[0]
    require(t_offsets.shape[0] == l_offsets.shape[0] == n_trees + 1, "each tree needs links and a source")
    require_ids(&sentences[0], n_trees, s_offsets.shape[0] - 1)
    cdef int32_t[::1] mapped = np.empty(longest(s_offsets), np.int32)
    cdef int32_t[:, ::1] arcs = np.empty((l_source.shape[0], 5), np.int32)
    cdef Py_ssize_t tree, link, n = 0
    cdef int32_t s, s_size, t, t_size, word, other, parent, child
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
                parent, child = s_heads[s + word], mapped[word]
                if (parent >= 0 and child >= 0 and s_labels[s + word] and t_labels[t + child]
                        and t_heads[t + child] == mapped[parent] >= 0):
                    arcs[n, 0], arcs[n, 1], arcs[n, 2] = tree, s + word, s + parent
                    arcs[n, 3], arcs[n, 4] = t + child, t + mapped[parent]
                    n += 1
    return np.asarray(arcs[:n])


def gaps(trees, const int32_t[:] tree_of, const int32_t[:] parents, const int32_t[:] without):
    """The positions under each parent once the dependent `without` (-1 for none) is taken out.

    Returns offsets that cut them, the row where each dependent stood, and the rows: sibling before, sibling
    after, parent, distance. -1 is no sibling; the distance is +1 just left of the parent, -1 just right of it.
    """
    cdef const int32_t[::1] offsets = trees.offsets, heads = trees.heads, labels = trees.labels
    cdef Py_ssize_t i, n = parents.shape[0], m = 0
    require(tree_of.shape[0] == without.shape[0] == n, "shapes differ")
    cdef int32_t[::1] row = np.empty(longest(offsets), np.int32)
    cdef int32_t[::1] cuts = np.zeros(n + 1, np.int32), stood = np.empty(n, np.int32)
    cdef int32_t[:, ::1] positions = np.empty((4 * n, 4), np.int32)
    cdef int32_t first, word, size, place = 0, gap
    with nogil:
        for i in range(n):
            if not (0 <= tree_of[i] < offsets.shape[0] - 1 and offsets[tree_of[i]] <= parents[i] < offsets[tree_of[i] + 1]):
                raise ValueError("a parent is not in its tree")
            first, size, stood[i] = offsets[tree_of[i]], 0, m
            for word in range(first, offsets[tree_of[i] + 1]):
                if word == parents[i]:
                    place = size
                elif heads[word] != parents[i] - first or not labels[word] or word == without[i]:
                    continue
                row[size] = word
                size += 1
                stood[i] += word < without[i]
            if m + size >= positions.shape[0]:
                with gil:
                    positions = np.resize(positions, (2 * (m + size + 1), 4))
            for gap in range(size + 1):
                positions[m, 0] = row[gap - 1] if gap > 0 and gap - 1 != place else -1
                positions[m, 1] = row[gap] if gap < size and gap != place else -1
                positions[m, 2], positions[m, 3] = parents[i], place - gap + (gap <= place)
                m += 1
            cuts[i + 1] = m
    return np.asarray(cuts), np.asarray(stood), np.asarray(positions[:m])

"""Projective trees to insertion examples. Words are given as indices into the columns of their side."""
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport longest, require, require_ids
from cython_ext.trees.shape import top_down

import numpy as np

from cython_ext.errors import InputError

cdef enum:
    MOST_DEPENDENTS = 1000  # each is an example with a position beside each of the others


cdef int refuse_dependents() except -1 nogil:
    with gil:
        raise InputError(f"a word has over {MOST_DEPENDENTS} dependents; check the trees' heads")


cdef inline void keep_higher(int32_t *kept, int32_t word, const int32_t *depths) noexcept nogil:
    """Keeps the word nearer the root, then the leftmost. -1 is none."""
    if kept[0] < 0 or depths[word] < depths[kept[0]] or depths[word] == depths[kept[0]] and word < kept[0]:
        kept[0] = word


def aligned_arcs(source, target, links, const int32_t[::1] sentences):
    """[n, 5]: target tree, source dependent and parent, target dependent and parent, for each source arc whose
    words map to a target arc. Target tree i and its links go with source tree sentences[i]."""
    cdef const int32_t[::1] s_offsets = source.offsets
    cdef const int32_t[::1] s_heads = source.heads
    cdef const int32_t[::1] s_labels = source.labels
    cdef const int32_t[::1] t_offsets = target.offsets
    cdef const int32_t[::1] t_heads = target.heads
    cdef const int32_t[::1] t_labels = target.labels
    cdef const int32_t[::1] l_offsets = links.offsets
    cdef const int32_t[::1] l_source = links.source
    cdef const int32_t[::1] l_target = links.target
    cdef const int32_t[::1] depths = top_down(t_offsets, t_heads)[1]
    cdef Py_ssize_t n_trees = sentences.shape[0]
    require(t_offsets.shape[0] == l_offsets.shape[0] == n_trees + 1, "each tree needs links and a source")
    require_ids(&sentences[0], n_trees, s_offsets.shape[0] - 1)
    cdef int32_t[::1] mapped = np.empty(longest(s_offsets), np.int32)
    cdef int32_t[:, ::1] arcs = np.empty((l_source.shape[0], 5), np.int32)
    cdef Py_ssize_t n = 0
    cdef Py_ssize_t tree, link
    cdef int32_t s, s_size, t, t_size, word, parent, child
    with nogil:
        for tree in range(n_trees):
            s = s_offsets[sentences[tree]]
            t = t_offsets[tree]
            s_size = s_offsets[sentences[tree] + 1] - s
            t_size = t_offsets[tree + 1] - t
            for word in range(s_size):
                mapped[word] = -1
            for link in range(l_offsets[tree], l_offsets[tree + 1]):
                if not (0 <= l_source[link] < s_size and 0 <= l_target[link] < t_size):
                    raise ValueError("a link is out of range")
                keep_higher(&mapped[l_source[link]], l_target[link], &depths[t])
            for word in range(s_size):
                parent = s_heads[s + word]
                child = mapped[word]
                if (parent >= 0 and child >= 0 and s_labels[s + word] and t_labels[t + child]
                        and t_heads[t + child] == mapped[parent] >= 0):
                    arcs[n, 0] = tree
                    arcs[n, 1] = s + word
                    arcs[n, 2] = s + parent
                    arcs[n, 3] = t + child
                    arcs[n, 4] = t + mapped[parent]
                    n += 1
    return np.asarray(arcs[:n])


def gaps(trees, const int32_t[:] tree_of, const int32_t[:] parents, const int32_t[:] without):
    """The positions under each parent once the dependent `without` (-1 for none) is taken out.

    Returns offsets that cut them, the row where each dependent stood, and the rows: sibling before, sibling
    after, parent, distance. -1 is no sibling; the distance is +1 just left of the parent, -1 just right of it.
    """
    cdef const int32_t[::1] offsets = trees.offsets
    cdef const int32_t[::1] heads = trees.heads
    cdef const int32_t[::1] labels = trees.labels
    cdef Py_ssize_t n = parents.shape[0]
    cdef Py_ssize_t m = 0
    cdef Py_ssize_t i
    require(tree_of.shape[0] == without.shape[0] == n, "shapes differ")
    cdef int32_t[::1] row = np.empty(longest(offsets), np.int32)
    cdef int32_t[::1] cuts = np.zeros(n + 1, np.int32)
    cdef int32_t[::1] stood = np.empty(n, np.int32)
    cdef int32_t[:, ::1] positions = np.empty((4 * n, 4), np.int32)
    cdef int32_t place = 0
    cdef int32_t first, word, size, gap
    with nogil:
        for i in range(n):
            if not (0 <= tree_of[i] < offsets.shape[0] - 1
                    and offsets[tree_of[i]] <= parents[i] < offsets[tree_of[i] + 1]):
                raise ValueError("a parent is not in its tree")
            first = offsets[tree_of[i]]
            size = 0
            stood[i] = m
            for word in range(first, offsets[tree_of[i] + 1]):
                if word == parents[i]:
                    place = size
                elif heads[word] != parents[i] - first or not labels[word] or word == without[i]:
                    continue
                row[size] = word
                size += 1
                stood[i] += word < without[i]
            if size > MOST_DEPENDENTS:
                refuse_dependents()
            if m + size >= positions.shape[0]:
                with gil:
                    positions = np.resize(positions, (2 * (m + size + 1), 4))
            for gap in range(size + 1):
                positions[m, 0] = row[gap - 1] if gap > 0 and gap - 1 != place else -1
                positions[m, 1] = row[gap] if gap < size and gap != place else -1
                positions[m, 2] = parents[i]
                positions[m, 3] = place - gap + (gap <= place)
                m += 1
            cuts[i + 1] = m
    return np.asarray(cuts), np.asarray(stood), np.asarray(positions[:m])


def distances(trees, const int32_t[::1] words):
    """The distance of the position where each of these dependents stands, as `gaps` counts it."""
    cdef const int32_t[::1] offsets = trees.offsets
    cdef const int32_t[::1] heads = trees.heads
    cdef const int32_t[::1] labels = trees.labels
    cdef int32_t[::1] n_dependents = np.zeros(heads.shape[0], np.int32)  # so far
    cdef int32_t[::1] n_left = np.zeros(heads.shape[0], np.int32)
    cdef int32_t[::1] ranks = np.zeros(heads.shape[0], np.int32)  # how many siblings stand to the left
    cdef int32_t[::1] parents = np.full(heads.shape[0], -1, np.int32)
    result = np.empty(words.shape[0], np.int32)
    cdef int32_t[::1] out = result
    cdef Py_ssize_t tree, i
    cdef int32_t word, parent
    require_ids(&words[0], words.shape[0], heads.shape[0])
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            for word in range(offsets[tree], offsets[tree + 1]):
                if heads[word] >= 0:
                    parent = parents[word] = offsets[tree] + heads[word]
                    ranks[word] = n_dependents[parent]
                    n_dependents[parent] += labels[word] != 0
                    n_left[parent] += labels[word] != 0 and word < parent
        for i in range(words.shape[0]):
            word = words[i]
            parent = parents[word]
            if parent < 0:
                raise ValueError("a root has no position")
            if n_dependents[parent] > MOST_DEPENDENTS:
                refuse_dependents()
            if word < parent:
                out[i] = n_left[parent] - ranks[word] + (labels[word] == 0)
            else:
                out[i] = n_left[parent] - ranks[word] - 1
    return result


def counterparts(source, target, links, const int32_t[::1] sentences):
    """For each target word, the source word nearest the root, then leftmost, that its subtree is linked to, or -1."""
    cdef const int32_t[::1] s_offsets = source.offsets
    cdef const int32_t[::1] offsets = target.offsets
    cdef const int32_t[::1] heads = target.heads
    cdef const int32_t[::1] labels = target.labels
    cdef const int32_t[::1] depths = top_down(s_offsets, source.heads)[1]
    cdef const int32_t[::1] l_offsets = links.offsets
    cdef const int32_t[::1] l_source = links.source
    cdef const int32_t[::1] l_target = links.target
    cdef const int32_t[::1] order = top_down(offsets, heads)[0]
    require(offsets.shape[0] == l_offsets.shape[0] == sentences.shape[0] + 1, "each tree needs links and a source")
    require_ids(&sentences[0], sentences.shape[0], s_offsets.shape[0] - 1)
    result = np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] out = result
    cdef Py_ssize_t tree, i
    cdef int32_t s, t, word
    with nogil:
        for tree in range(sentences.shape[0]):
            s = s_offsets[sentences[tree]]
            t = offsets[tree]
            for i in range(l_offsets[tree], l_offsets[tree + 1]):
                if not (0 <= l_source[i] < s_offsets[sentences[tree] + 1] - s
                        and 0 <= l_target[i] < offsets[tree + 1] - t):
                    raise ValueError("a link is out of range")
                keep_higher(&out[t + l_target[i]], s + l_source[i], &depths[0])
            for i in range(offsets[tree + 1] - 1, t - 1, -1):
                word = order[i]
                if heads[word] >= 0 and labels[word] and out[word] >= 0:
                    keep_higher(&out[t + heads[word]], out[word], &depths[0])
    return result

"""Projective trees to insertion examples. Words are given as indices into the columns of their side."""
from libc.stdint cimport int32_t
from libc.stdlib cimport abs

from cython_ext.containers.checks cimport longest, require, require_ids
from cython_ext.trees.shape import top_down

import numpy as np

from cython_ext.errors import InputError

cdef enum:
    MOST_DEPENDENTS = 1000  # each is an example with a position beside each of the others


cdef inline void keep_higher(int32_t *kept, int32_t word, const int32_t *depths) noexcept nogil:
    """Keeps the word nearer the root, then the leftmost. -1 is none."""
    if kept[0] < 0 or depths[word] < depths[kept[0]] or depths[word] == depths[kept[0]] and word < kept[0]:
        kept[0] = word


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
    cdef int32_t s, s_size, t, t_size, word, parent, child
    with nogil:
        for tree in range(n_trees):
            s, t = s_offsets[sentences[tree]], t_offsets[tree]
            s_size, t_size = s_offsets[sentences[tree] + 1] - s, t_offsets[tree + 1] - t
            for word in range(s_size):
                mapped[word] = -1
            for link in range(l_offsets[tree], l_offsets[tree + 1]):
                if not (0 <= l_source[link] < s_size and 0 <= l_target[link] < t_size):
                    raise ValueError("a link is out of range")
                keep_higher(&mapped[l_source[link]], l_target[link], &depths[t])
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
            if not (0 <= tree_of[i] < offsets.shape[0] - 1
                    and offsets[tree_of[i]] <= parents[i] < offsets[tree_of[i] + 1]):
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
            if size > MOST_DEPENDENTS:
                raise InputError(f"a word has over {MOST_DEPENDENTS} dependents; check the trees' heads")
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


def outlines(trees):
    """[words, 6]: each word's first dependent, first right dependent and last dependent, the first and the last
    word of its subtree, and the subtree's size. -1 is none, or the word itself. A word with no label is left out,
    with all below it."""
    cdef const int32_t[::1] offsets = trees.offsets, heads = trees.heads, labels = trees.labels
    cdef const int32_t[::1] order = top_down(offsets, heads)[0]
    result = np.full((heads.shape[0], 6), -1, np.int32)
    result[:, 5] = 1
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
                out[head, 0] = word
                out[head, 5] += out[word, 5]
                if word < head:
                    out[head, 3] = word if out[word, 3] < 0 else out[word, 3]
                else:
                    out[head, 1] = word
                if out[head, 2] < 0:
                    out[head, 2] = word
                    if word > head:
                        out[head, 4] = word if out[word, 4] < 0 else out[word, 4]
    return result


def counterparts(source, target, links, const int32_t[::1] sentences):
    """For each target word, the source word nearest the root, then leftmost, that its subtree is linked to, or -1."""
    cdef const int32_t[::1] s_offsets = source.offsets, offsets = target.offsets, heads = target.heads
    cdef const int32_t[::1] labels = target.labels, depths = top_down(s_offsets, source.heads)[1]
    cdef const int32_t[::1] l_offsets = links.offsets, l_source = links.source, l_target = links.target
    cdef const int32_t[::1] order = top_down(offsets, heads)[0]
    require(offsets.shape[0] == l_offsets.shape[0] == sentences.shape[0] + 1, "each tree needs links and a source")
    require_ids(&sentences[0], sentences.shape[0], s_offsets.shape[0] - 1)
    result = np.full(heads.shape[0], -1, np.int32)
    cdef int32_t[::1] out = result
    cdef Py_ssize_t tree, i
    cdef int32_t s, t, word
    with nogil:
        for tree in range(sentences.shape[0]):
            s, t = s_offsets[sentences[tree]], offsets[tree]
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


cdef enum:
    UNLINKED, PARENT, INSIDE, OUTSIDE_LEFT, OUTSIDE_RIGHT, SIBLING
    REACH = 4  # siblings farther away count as this far

RELATIONS = SIBLING + 8 * REACH


def neighbours(source):
    """[words, 4]: each word's head, and its nearest sibling to the left and to the right, or -1; and its rank among
    its siblings."""
    cdef const int32_t[::1] offsets = source.offsets, heads = source.heads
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
                    left, latest[head] = latest[head], word
                    out[word, 0], out[word, 1], out[word, 3] = head, left, out[left, 3] + 1 if left >= 0 else 0
                    if left >= 0:
                        out[left, 2] = word
    return result


def relations(const int32_t[:, ::1] around, const int32_t[::1] inserted, const int32_t[::1] others):
    """[n, 2]: how each source word of `others` (-1 for none) lies to its word of `inserted`, as a number below
    `RELATIONS`, and the sibling that it lies under, else itself. `around` is from `neighbours`."""
    cdef Py_ssize_t i, n = inserted.shape[0]
    require(others.shape[0] == n, "shapes differ")
    require_ids(&inserted[0], n, around.shape[0])
    result = np.empty((n, 2), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef int32_t word, parent, other, top, kind
    with nogil:
        for i in range(n):
            word, other = inserted[i], others[i]
            if other >= around.shape[0]:
                raise ValueError("an id is out of range")
            parent, top = around[word, 0], other
            while top >= 0 and around[top, 0] != parent:
                top = around[top, 0]
            if other < 0 or other == parent:
                kind = UNLINKED if other < 0 else PARENT
            elif top < 0 or top == word:
                kind = INSIDE if top == word else OUTSIDE_LEFT + (other > word)
            else:
                kind = (SIBLING + 8 * (min(abs(around[top, 3] - around[word, 3]), REACH) - 1) + 4 * (top < word)
                        + 2 * ((top < parent) == (word < parent)) + (top == other))
            out[i, 0], out[i, 1] = kind, top if kind >= SIBLING else other
    return result

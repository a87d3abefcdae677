"""Projective trees to the nesting of Moses's formats."""
from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport longest

import numpy as np

cdef enum:
    OPEN, WORD, KINDS
cdef enum:
    CLOSE, GLUE, NEWLINE, MARKS


def nesting(trees):
    """The tokens of a line per tree: 0 closes a node, 1 opens glue, 2 ends the line, 3 + 2s opens a node labelled
    with symbol s, and 4 + 2s is the word s. Several top nodes are glued."""
    cdef const int32_t[::1] offsets = trees.offsets, words = trees.words, tags = trees.tags, labels = trees.labels
    cdef const int32_t[::1] heads = trees.heads, groups = trees.groups, group_offsets = trees.group_offsets
    cdef const int32_t[::1] group_labels = trees.group_labels, group_parents = trees.group_parents
    cdef Py_ssize_t tree, i, start, size = 0, most = longest(offsets) + longest(group_offsets)
    result = np.empty(5 * words.shape[0] + 2 * group_labels.shape[0] + 3 * offsets.shape[0], np.int32)
    cdef int32_t[::1] out = result
    # A tree's nodes are its words, then its groups. `depths` is 0 for a node that has not been opened.
    cdef int32_t[::1] path = np.empty(most, np.int32), depths = np.empty(most, np.int32)
    cdef int32_t first, first_group, n, word, node, governor, above, depth, kept, length, n_tops
    with nogil:
        for tree in range(offsets.shape[0] - 1):
            first = offsets[tree]
            first_group = group_offsets[tree]
            n = offsets[tree + 1] - offsets[tree]
            for i in range(n + group_offsets[tree + 1] - first_group):
                depths[i] = 0
            start = size
            out[size] = -1
            depth = 0
            n_tops = 0
            size += 1
            for word in range(n):
                node = word if labels[first + word] else heads[first + word]
                governor = -1
                length = 0
                while node >= 0 and not depths[node]:
                    path[length] = node
                    depths[node] = -1
                    length += 1
                    governor = heads[first + node] if node < n else governor
                    above = groups[first + node] if node < n else group_parents[first_group + node - n]
                    node = n + above if above >= 0 else governor
                kept = depths[node] if node >= 0 else 0
                if not 0 <= kept <= depth:
                    raise ValueError("a group's words are not side by side")
                n_tops += not kept
                for i in range(depth - kept):
                    out[size + i] = CLOSE
                size += depth - kept
                depth = kept + length
                for i in range(length):
                    node = path[length - 1 - i]
                    depths[node] = kept + i + 1
                    out[size + i] = MARKS + KINDS * (labels[first + node] if node < n
                                                     else group_labels[first_group + node - n])
                size += length + 3
                out[size - 3] = MARKS + KINDS * tags[first + word]
                out[size - 1] = CLOSE
                out[size - 2] = MARKS + KINDS * words[first + word] + WORD
            if n_tops > 1:
                out[start] = GLUE
                depth += 1
            for i in range(depth):
                out[size + i] = CLOSE
            out[size + depth] = NEWLINE
            size += depth + 1
    return result[:size][result[:size] >= 0]

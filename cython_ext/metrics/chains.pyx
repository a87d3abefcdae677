"""Clipped matches of word chains. An n-gram is a chain whose words each hang from the one before."""
from libc.stdint cimport int32_t, uint32_t, uint64_t

from cython_ext.containers.checks cimport longest, require, require_ids

import numpy as np

cdef enum:
    UNMATCHED = -1  # a chain that the reference lacks
    NO_CHAIN = -2   # the word has too few ancestors, or takes no part


cdef struct Chain:
    int32_t prefix  # the slot of the chain without its last word
    int32_t word
    int32_t count   # the most in any reference; 0 in a free slot
    int32_t used    # by the sentence `user`
    int32_t user


cdef inline int32_t find(Chain *table, uint32_t mask, int32_t prefix, int32_t word) noexcept nogil:
    cdef uint32_t slot = ((<uint64_t>prefix << 32 | <uint32_t>word) * 0x9E3779B97F4A7C15ULL >> 40) & mask
    while table[slot].count and (table[slot].prefix != prefix or table[slot].word != word):
        slot = (slot + 1) & mask
    return slot


cdef void walk(Chain *table, uint32_t mask, const int32_t *words, const int32_t *parents, int32_t n,
               int32_t *shorter, int32_t *longer, int32_t order, int32_t user, int32_t *matches,
               int32_t *totals) noexcept nogil:
    """Counts a sentence's chains of each length. With no `matches` it enters them, else it matches them."""
    cdef int32_t length, i, prefix, slot
    for length in range(order):
        totals[length] = 0
        for i in range(n):
            prefix = mask + 1 if length == 0 else NO_CHAIN if parents[i] < 0 else shorter[parents[i]]
            if words[i] < 0 or prefix == NO_CHAIN:
                longer[i] = NO_CHAIN
                continue
            totals[length] += 1
            longer[i] = UNMATCHED
            if prefix == UNMATCHED:
                continue
            slot = find(table, mask, prefix, words[i])
            if not table[slot].count:
                if matches != NULL:
                    continue
                table[slot] = Chain(prefix, words[i], 0, 0, user)
            table[slot].used = table[slot].used + 1 if table[slot].user == user else 1
            table[slot].user = user
            if matches == NULL:
                table[slot].count = max(table[slot].count, table[slot].used)
            else:
                matches[length] += table[slot].used <= table[slot].count
            longer[i] = slot
        shorter, longer = longer, shorter


def match(candidates, references, const int32_t[::1] sentences, int32_t order, int32_t each):
    """[n, 3, order]: matches, candidate totals and the last reference's totals, for each length of chain.

    Each side is (offsets, words, parents), with one numbering of the words; a negative word takes no part. A
    sentence has `each` references in a row, and candidate i is compared with those of sentences[i].
    """
    cdef const int32_t[::1] offsets, words, parents, r_offsets, r_words, r_parents
    offsets, words, parents = candidates
    r_offsets, r_words, r_parents = references
    cdef Py_ssize_t i, j, n = sentences.shape[0]
    require(offsets.shape[0] == n + 1 and order > 0 and each > 0, "each candidate needs a sentence id")
    require_ids(&sentences[0], n, (r_offsets.shape[0] - 1) // each)
    result = np.zeros((n, 3, order), np.int32)
    cdef int32_t[:, :, ::1] counts = result
    cdef int32_t[:, ::1] scratch = np.empty((2, max(longest(offsets), longest(r_offsets)) + 1), np.int32)
    cdef unsigned char[::1] memory = np.empty((4 * order * each * longest(r_offsets) + 2) * sizeof(Chain), np.uint8)
    cdef Chain *table = <Chain *>&memory[0]
    cdef const int32_t *cuts
    cdef uint32_t mask = 1
    with nogil:
        for i in range(n):
            if i and sentences[i] == sentences[i - 1]:
                for j in range(order):
                    counts[i, 2, j] = counts[i - 1, 2, j]
            else:
                cuts = &r_offsets[sentences[i] * each]
                mask = 1
                while mask < <uint32_t>(2 * order * (cuts[each] - cuts[0])):
                    mask = 2 * mask + 1
                for j in range(mask + 1):
                    table[j].count = 0
                for j in range(each):
                    walk(table, mask, &r_words[cuts[j]], &r_parents[cuts[j]], cuts[j + 1] - cuts[j], &scratch[0, 0],
                         &scratch[1, 0], order, -1 - j, NULL, &counts[i, 2, 0])
            walk(table, mask, &words[offsets[i]], &parents[offsets[i]], offsets[i + 1] - offsets[i], &scratch[0, 0],
                 &scratch[1, 0], order, i, &counts[i, 0, 0], &counts[i, 1, 0])
    return result

"""Aligned trees, as the loops over rules read them."""
cimport cython

from cython_ext.containers.checks cimport longest, require
from cython_ext.containers.records cimport records_of

import numpy as np

LONGEST_SENTENCE = MOST_WORDS


@cython.final
cdef class Corpus:
    """Projective pairs. `is_firm` has a flag for each link, or is None if only the given alignment is to be used."""

    def __cinit__(self, pairs, is_firm):
        source = pairs.source
        target = pairs.target
        links = pairs.links
        require(len(source) == len(target) == len(links), "the sides differ in number")
        require(max(longest(source.offsets), longest(target.offsets)) <= MOST_WORDS, "a pair is too long")
        require(links.outside(source.lengths, target.lengths) is None, "a link is out of range")
        self.size = len(source)
        self.source_offsets = source.offsets
        self.source_words = np.pad(source.words, (0, PADDING))
        self.source_heads = source.heads
        self.target_offsets = target.offsets
        self.target_heads = target.heads

        rows = target.offsets[links.owners] + links.target
        self.first_link = np.bincount(rows + 1, minlength=len(target.words) + 1).cumsum(dtype=np.int32)
        by_pair = np.empty(len(rows), [("source", "u1"), ("alignments", "u1")])
        by_pair["source"] = links.source
        by_pair["alignments"] = 1 << GIVEN if is_firm is None else np.where(is_firm, BOTH, 1 << GIVEN)
        self.links = by_pair[rows.argsort(kind="stable")]

        self.padded_target = np.zeros(len(target.words) + 2 * PADDING, f"V{sizeof(Word)}")
        self.target = <Word *>records_of(self.padded_target, sizeof(Word)) + <int>PADDING
        self.fill_target(target.words, target.tags, target.labels)

    cdef void fill_target(self, const int32_t[::1] words, const int32_t[::1] tags,
                          const int32_t[::1] labels) noexcept nogil:
        cdef Py_ssize_t row
        cdef int32_t n_links
        cdef Word *word
        for row in range(words.shape[0]):
            n_links = self.first_link[row + 1] - self.first_link[row]
            word = &self.target[row]
            word.word = words[row]
            word.tag = tags[row]
            word.label = labels[row]
            word.head = self.target_heads[row]
            word.has_more_links = n_links > 1
            if n_links:
                word.link = self.links[self.first_link[row]]

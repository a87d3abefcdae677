"""Bringing the occurrences of each source side together: first into ranges of the table, and then within those."""
from libc.stdint cimport int32_t, int64_t, uint64_t

from cython_ext.containers.checks cimport require
from cython_ext.containers.keys cimport AHEAD, KeyTable, number_key, prefetch, prefetch_key, reset_keys
from cython_ext.containers.pools cimport Pool, release
from cython_ext.containers.records cimport records_of
from cython_ext.containers.rows cimport hash_row
from cython_ext.rules.corpus cimport Corpus
from cython_ext.rules.limits cimport MAX_SOURCE
from cython_ext.rules.occurrences cimport (
    Occurrence, PackedOccurrence, Phrase, Spelling, finish, spell_source, unpack)

import numpy as np

cdef enum:
    KEY_SYMBOLS = 3  # of a source side, in its order key
    KEY_BITS = 20    # for each


cdef inline int64_t order_key(const Spelling *source) noexcept nogil:
    """Never falls along a table's source sides, which come by length and then by their symbols."""
    cdef int64_t largest = (1 << KEY_BITS) - 1
    cdef int64_t key = source.length
    cdef int64_t symbol = 0
    cdef int i
    for i in range(KEY_SYMBOLS):
        symbol = largest if symbol == largest else min(max(source.symbols[i], 0), largest)
        key = key << KEY_BITS | symbol
    return key


def order_keys(Corpus corpus not None, packed, phrases, const int64_t[::1] phrase_offsets):
    """For each packed occurrence of a chunk, a number that places its source side in the table."""
    require(phrase_offsets.shape[0] == corpus.size + 1, "the phrase pairs are of another chunk")
    cdef const PackedOccurrence *given = <PackedOccurrence *>records_of(packed, sizeof(PackedOccurrence))
    cdef const Phrase *all_phrases = <Phrase *>records_of(phrases, sizeof(Phrase))
    cdef int64_t[::1] keys = np.empty(len(packed), np.int64)
    cdef Occurrence occurrence
    cdef Spelling source
    cdef Py_ssize_t i
    with nogil:
        for i in range(keys.shape[0]):
            unpack(corpus, given[i], given[i].pair, all_phrases + phrase_offsets[given[i].pair], &occurrence)
            spell_source(corpus, &occurrence, &source)
            keys[i] = order_key(&source)
    return np.asarray(keys)


def word_keys(const int32_t[::1] words):
    """The order keys of one-word source sides."""
    cdef int64_t[::1] keys = np.empty(words.shape[0], np.int64)
    cdef Spelling source
    cdef Py_ssize_t i
    source.length = 1
    finish(&source)
    for i in range(words.shape[0]):
        source.symbols[0] = words[i]
        keys[i] = order_key(&source)
    return np.asarray(keys)


def find_buckets(const int64_t[::1] bounds, const int64_t[::1] keys):
    """For each key, how many of the sorted `bounds` it has reached.

    This is a binary search in which all keys take each step together, so that no comparison waits for another.
    """
    cdef int32_t[::1] buckets = np.zeros(keys.shape[0], np.int32)
    cdef Py_ssize_t n_open = bounds.shape[0] + 1  # buckets that each key may still be in
    cdef Py_ssize_t i, half
    with nogil:
        while n_open > 1:
            half = n_open // 2
            for i in range(keys.shape[0]):
                buckets[i] += half * (bounds[buckets[i] + half - 1] <= keys[i])
            n_open -= half
    return np.asarray(buckets)


def unpack_occurrences(Corpus corpus not None, packed, const int32_t[::1] cuts, const int32_t[::1] first_pairs,
                       phrases, const int64_t[::1] phrase_offsets):
    """`cuts` cut `packed` into chunks, which start at `first_pairs`. The phrase pairs are those of the whole corpus."""
    require(cuts.shape[0] == first_pairs.shape[0] + 1, "one first pair per chunk is needed")
    require(cuts[first_pairs.shape[0]] == len(packed), "the cuts do not fit")
    occurrences = np.empty(len(packed), f"V{sizeof(Occurrence)}")
    cdef const PackedOccurrence *given = <PackedOccurrence *>records_of(packed, sizeof(PackedOccurrence))
    cdef const Phrase *all_phrases = <Phrase *>records_of(phrases, sizeof(Phrase))
    cdef Occurrence *out = <Occurrence *>records_of(occurrences, sizeof(Occurrence))
    cdef const PackedOccurrence *later
    cdef Py_ssize_t chunk, i
    cdef int32_t pair
    with nogil:
        for chunk in range(first_pairs.shape[0]):
            for i in range(cuts[chunk], cuts[chunk + 1]):
                later = &given[min(i + AHEAD, cuts[chunk + 1] - 1)]
                prefetch(all_phrases + phrase_offsets[first_pairs[chunk] + later.pair] + later.phrase)
                pair = first_pairs[chunk] + given[i].pair
                unpack(corpus, given[i], pair, all_phrases + phrase_offsets[pair], &out[i])
    return occurrences


def number_sources(Corpus corpus not None, occurrences):
    """For each occurrence, a number for its source side, counting from 0; and how many source sides there are."""
    cdef const Occurrence *given = <Occurrence *>records_of(occurrences, sizeof(Occurrence))
    cdef Py_ssize_t i, n = len(occurrences)
    cdef uint64_t[::1] hashes = np.empty(n, np.uint64)
    cdef int32_t[::1] numbers = np.empty(n, np.int32)
    cdef KeyTable sources = KeyTable(Pool(NULL, 0, 0), 0, 0)
    cdef const Occurrence *later
    cdef Spelling source
    try:
        with nogil:
            for i in range(n):
                later = &given[min(i + AHEAD, n - 1)]
                prefetch(&corpus.source_words[later.source_row + later.extent.start])
                spell_source(corpus, &given[i], &source)
                hashes[i] = hash_row(source.symbols, MAX_SOURCE)
            reset_keys(&sources, n // 4)
            for i in range(n):
                prefetch_key(&sources, hashes[min(i + AHEAD, n - 1)])
                numbers[i] = number_key(&sources, hashes[i])
    finally:
        release(&sources.entries)
    return np.asarray(numbers), sources.size

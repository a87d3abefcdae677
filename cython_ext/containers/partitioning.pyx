"""Putting rows into numbered buckets."""
from libc.stdint cimport int32_t, uint32_t, uint64_t

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.records cimport records_of

import numpy as np


def sort_by_bucket(rows, const int32_t[::1] buckets, Py_ssize_t n_buckets):
    """A stable counting sort: the rows in order, and offsets that cut them into buckets."""
    require(rows.ndim == 1 and rows.itemsize % 4 == 0, "a row must be a whole number of 32-bit words")
    require(len(rows) == buckets.shape[0] < 1 << 31, "one bucket per row is needed")
    require_ids(&buckets[0], buckets.shape[0], n_buckets)
    ordered = np.empty_like(rows)
    cdef const uint32_t *given = <uint32_t *>records_of(rows, rows.itemsize)
    cdef uint32_t *out = <uint32_t *>records_of(ordered, rows.itemsize)
    cdef Py_ssize_t width = rows.itemsize // 4
    cdef int32_t[::1] offsets = np.zeros(n_buckets + 2, np.int32)
    cdef int32_t *next_place = &offsets[1]  # of each bucket; once that is full, it is the start of the next
    cdef Py_ssize_t row, bucket, place, word
    with nogil:
        for row in range(buckets.shape[0]):
            next_place[buckets[row] + 1] += 1
        for bucket in range(n_buckets):
            next_place[bucket + 1] += next_place[bucket]
        for row in range(buckets.shape[0]):
            place = next_place[buckets[row]]
            next_place[buckets[row]] += 1
            for word in range(width):
                out[place * width + word] = given[row * width + word]
    return ordered, np.asarray(offsets[:n_buckets + 1])


def hash_buckets(const uint64_t[::1] hashes, uint32_t n_buckets):
    """The bucket of each hash, if all are to be equally full."""
    cdef int32_t[::1] buckets = np.empty(hashes.shape[0], np.int32)
    cdef Py_ssize_t i
    with nogil:
        for i in range(hashes.shape[0]):
            buckets[i] = (hashes[i] >> 32) * n_buckets >> 32
    return np.asarray(buckets)

"""Putting rows into numbered buckets."""
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.records cimport records_of

import numpy as np


cdef inline void move_rows(const char *rows, size_t size, const int32_t *buckets, Py_ssize_t n, int32_t *next_place,
                           char *out) noexcept nogil:
    cdef Py_ssize_t row, place
    for row in range(n):
        place = next_place[buckets[row]]
        next_place[buckets[row]] += 1
        memcpy(out + place * size, rows + row * size, size)


def sort_by_bucket(rows, const int32_t[::1] buckets, Py_ssize_t n_buckets):
    """A stable counting sort: the rows in order, and offsets that cut them into buckets."""
    require(len(rows) == buckets.shape[0] < 1 << 31, "one bucket per row is needed")
    require_ids(&buckets[0], buckets.shape[0], n_buckets)
    cdef size_t size = rows.itemsize
    ordered = np.empty_like(rows)
    cdef const char *given = <char *>records_of(rows, size)
    cdef char *out = <char *>records_of(ordered, size)
    cdef int32_t[::1] offsets = np.zeros(n_buckets + 2, np.int32)
    cdef int32_t *next_place = &offsets[1]  # of each bucket; once that is full, it is the start of the next
    cdef Py_ssize_t row, bucket
    with nogil:
        for row in range(buckets.shape[0]):
            next_place[buckets[row] + 1] += 1
        for bucket in range(n_buckets):
            next_place[bucket + 1] += next_place[bucket]
        # Copies for the commonest sizes, which the compiler turns into a move or two.
        if size == 8:
            move_rows(given, 8, &buckets[0], buckets.shape[0], next_place, out)
        elif size == 24:
            move_rows(given, 24, &buckets[0], buckets.shape[0], next_place, out)
        else:
            move_rows(given, size, &buckets[0], buckets.shape[0], next_place, out)
    return ordered, np.asarray(offsets[:n_buckets + 1])


def hash_buckets(const uint64_t[::1] hashes, uint32_t n_buckets):
    """The bucket of each hash, if all are to be equally full."""
    cdef int32_t[::1] buckets = np.empty(hashes.shape[0], np.int32)
    cdef Py_ssize_t i
    with nogil:
        for i in range(hashes.shape[0]):
            buckets[i] = (hashes[i] >> 32) * n_buckets >> 32
    return np.asarray(buckets)

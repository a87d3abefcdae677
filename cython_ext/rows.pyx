"""Lookups over rows of ids."""
from libc.string cimport memcmp

from cython_ext.checks cimport require
from cython_ext.views cimport View, ints

import numpy as np

cdef enum:
    AHEAD = 8  # rows whose slots are fetched early

cdef extern from *:
    void __builtin_prefetch(const void *) noexcept nogil

cdef object empty = np.empty, zeros = np.zeros, int32 = np.int32, in_one_piece = np.ascontiguousarray


def distinct(rows_):
    """The index of each distinct row's first occurrence, in order, and each row's place among those."""
    rows_ = in_one_piece(rows_)
    cdef View rows = ints(rows_, 2)
    cdef Py_ssize_t i, slot, n = rows.shape[0], width = rows.shape[1], size = 1
    require(width > 0 and n < 1 << 31, "rows need a column")
    while size <= n + n // 2:
        size *= 2
    first_array, inverse_array, table_array = empty(n, int32), empty(n, int32), zeros(size, int32)
    cdef int32_t *first = ints(first_array, 1).ints
    cdef int32_t *inverse = ints(inverse_array, 1).ints
    cdef int32_t *table = ints(table_array, 1).ints  # 1 + the index of a first occurrence
    cdef int32_t entry, count = 0
    with nogil:
        for i in range(n):  # until its turn, a row's entry of `inverse` is its slot
            inverse[i] = (hash_row(rows.ints + i * width, width) >> 32) & (size - 1)
        for i in range(n):
            if i + 2 * AHEAD < n:
                __builtin_prefetch(table + <uint32_t>inverse[i + 2 * AHEAD])
                entry = table[<uint32_t>inverse[i + AHEAD]]
                __builtin_prefetch(rows.ints + (entry - 1) * width)
                __builtin_prefetch(inverse + entry - 1)
            slot = <uint32_t>inverse[i]
            while table[slot] and memcmp(rows.ints + (table[slot] - 1) * width, rows.ints + i * width, 4 * width):
                slot = (slot + 1) & (size - 1)
            if table[slot]:
                inverse[i] = inverse[table[slot] - 1]
            else:
                table[slot], first[count], inverse[i] = i + 1, i, count
                count += 1
    return first_array[:count], inverse_array


def find_cached(ids_, Py_ssize_t width, starts_, index_):
    """index[starts[j] + ids[i, j]] for each i, and j below `width`; and the distinct keys whose entry is 0."""
    cdef View ids = ints(ids_, 2), starts = ints(starts_, 1), index = ints(index_, 1)
    cdef Py_ssize_t i, j, n_missing = 0, n = ids.shape[0]
    cdef int32_t key
    require(starts.shape[0] - 1 == width <= ids.shape[1] and starts.ints[width] == index.shape[0],
            "one id per slot is needed")
    found_array, missing_array = empty((n, width), int32), empty(min(n * width, index.shape[0]), int32)
    cdef int32_t *found = ints(found_array, 2).ints
    cdef int32_t *missing = ints(missing_array, 1).ints
    cdef bint outside = False
    with nogil:
        for i in range(n):
            for j in range(width):
                key = ids.ints[i * ids.shape[1] + j]
                if <uint32_t>key >= <uint32_t>(starts.ints[j + 1] - starts.ints[j]):
                    outside = True
                    continue
                key += starts.ints[j]
                found[i * width + j] = index.ints[key]
                if index.ints[key] == 0:
                    missing[n_missing], index.ints[key] = key, -1
                    n_missing += 1
        for i in range(n_missing):
            index.ints[missing[i]] = 0
    require(not outside, "an id is out of range")
    return found_array, missing_array[:n_missing] if n_missing else None

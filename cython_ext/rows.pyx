"""Lookups over rows of ids."""
from libc.string cimport memcmp

from cython_ext.checks cimport require

import numpy as np


def distinct(const int32_t[:, :] rows):
    """The index of each distinct row's first occurrence, in order, and each row's place among those."""
    cdef Py_ssize_t i, slot, n = rows.shape[0], width = rows.shape[1]
    require(width == 1 or width > 1 and (n == 0 or rows.strides[1] == 4), "each row must be contiguous")
    cdef int bits = int(n + n // 2 + 1).bit_length()
    cdef int32_t entry, count = 0
    first_array, inverse_array = np.empty(n, np.int32), np.empty(n, np.int32)
    cdef int32_t[::1] first = first_array, inverse = inverse_array
    cdef int32_t[::1] table = np.zeros(1 << bits, np.int32)  # 1 + the index of a first occurrence
    with nogil:
        for i in range(n):
            slot = hash_row(&rows[i, 0], width) >> (64 - bits)
            while True:
                entry = table[slot]
                if entry == 0:
                    table[slot] = i + 1
                    first[count] = i
                    inverse[i] = count
                    count += 1
                    break
                if memcmp(&rows[entry - 1, 0], &rows[i, 0], 4 * width) == 0:
                    inverse[i] = inverse[entry - 1]
                    break
                slot = (slot + 1) & (table.shape[0] - 1)
    return first_array[:count], inverse_array


def find_cached(const int32_t[:, :] ids, const int32_t[::1] starts, const int32_t[::1] index):
    """index[starts[j] + ids[i, j]] for each i and j, and the keys whose entry is 0, with repeats."""
    cdef Py_ssize_t i, j, n_missing = 0, width = ids.shape[1]
    cdef int32_t key
    require(starts.shape[0] == width + 1 and starts[width] == index.shape[0], "one id per slot is needed")
    found_array = np.empty((ids.shape[0], width), np.int32)
    missing_array = np.empty(ids.shape[0] * width, np.int32)
    cdef int32_t[:, ::1] found = found_array
    cdef int32_t[::1] missing = missing_array
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(width):
                if <uint32_t>ids[i, j] >= <uint32_t>(starts[j + 1] - starts[j]):
                    raise ValueError("an id is out of range")
                key = starts[j] + ids[i, j]
                found[i, j] = index[key]
                if index[key] == 0:
                    missing[n_missing] = key
                    n_missing += 1
    return found_array, missing_array[:n_missing]

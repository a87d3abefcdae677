"""A first layer as a sum of rows. A *key* numbers a slot and an id; its *row* is the id's embedding times the slot's
weights. Tables of rows are sliced, as in `dense`."""
cimport cython
from libc.stdlib cimport qsort

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.pools cimport claim, count, ints as pool_ints, push, release, reserve
from cython_ext.containers.views cimport floats, ints
from cython_ext.network.dense cimport PAD

import numpy as np

cdef object empty = np.empty, int32 = np.int32

cdef enum:
    TOGETHER = 384  # rows that are made at a time, whose embeddings stay in a near cache
    NO_ROW = 0
    MISSING = -1


@cython.final
cdef class RowMaker:
    """Computes rows from each slot's embeddings, which are `featurefn.io.stored.Rows`, and the sliced weights of all.
    Keys count through the slots."""

    def __cinit__(self, Kernel kernel not None, embeddings, weights):
        cdef Slot slot
        cdef Py_ssize_t n_inputs = 0
        self.kernel = kernel
        self.embeddings = tuple(embeddings)
        self.weight_array = weights
        self.weights = floats(weights, 3)
        for table in embeddings:
            slot = Slot(floats(table.holding([]), 2), self.n_keys, n_inputs, table.is_whole)
            (<Slot *>claim(&self.slots, sizeof(Slot)))[0] = slot
            self.n_keys += slot.embeddings.shape[0]
            n_inputs += slot.embeddings.shape[1]
        require(self.weights.shape[1] == n_inputs and self.weights.shape[2] == PAD and self.n_keys < 1 << 31,
                "the embeddings do not fit the weights")

    def __dealloc__(self):
        release(&self.slots)

    cdef int fetch(self, Py_ssize_t slot, const int32_t *ids, Py_ssize_t n) except -1:
        self.embeddings[slot].holding([ids[i] for i in range(n)])
        return 0

    cdef int make(self, const int32_t *keys, Py_ssize_t n, Py_ssize_t first_slice, View table,
                  Py_ssize_t first_row) except -1 nogil:
        """Writes the rows of rising keys into a table that holds the slices from `first_slice` on."""
        cdef const Slot *slot = <Slot *>self.slots.data
        cdef int32_t ids[TOGETHER]
        cdef Py_ssize_t done = 0
        cdef Py_ssize_t n_ids, part
        cdef const float *weights
        cdef float *rows
        while done < n:
            while keys[done] >= slot.first_key + slot.embeddings.shape[0]:
                slot += 1
            n_ids = 0
            while n_ids < min(TOGETHER, n - done) and keys[done + n_ids] < slot.first_key + slot.embeddings.shape[0]:
                ids[n_ids] = keys[done + n_ids] - slot.first_key
                n_ids += 1
            if not slot.is_whole:
                with gil:
                    self.fetch(slot - <Slot *>self.slots.data, ids, n_ids)
            for part in range(table.shape[0]):
                weights = self.weights.floats + ((first_slice + part) * self.weights.shape[1] + slot.first_input) * PAD
                rows = table.floats + (part * table.shape[1] + first_row + done) * PAD
                self.kernel.run.product(slot.embeddings.floats, ids, n_ids, slot.embeddings.shape[1], weights, rows)
            done += n_ids
        return 0

    def make_slice(self, keys_, Py_ssize_t number, table_):
        """Fills a table [1, keys, PADDING] with one slice of the rows of rising keys."""
        cdef View keys = ints(keys_, 1)
        cdef View table = floats(table_, 3)
        cdef Py_ssize_t i
        require(table.shape[0] == 1 and table.shape[1] == keys.shape[0] and table.shape[2] == PAD, "shapes differ")
        require(0 <= number < self.weights.shape[0], "no slice has this number")
        require_ids(keys.ints, keys.shape[0], self.n_keys)
        for i in range(1, keys.shape[0]):
            require(keys.ints[i - 1] < keys.ints[i], "keys must rise")
        with nogil:
            self.make(keys.ints, keys.shape[0], number, table, 0)


cdef int compare_keys(const void *first, const void *second) noexcept nogil:
    return (<int32_t *>first)[0] - (<int32_t *>second)[0]


@cython.final
cdef class RowCache:
    """Fills a table with rows as they are first needed. Threads may share it: a row never moves or changes."""

    def __cinit__(self, RowMaker maker not None, table):
        self.maker = maker
        self.table = table
        self.slices = floats(table, 3)
        require(self.slices.shape[0] == maker.weights.shape[0] and self.slices.shape[2] == PAD, "shapes differ")
        self.index = np.zeros(maker.n_keys, int32)
        self.n_filled = 1  # so that no row starts at NO_ROW

    def __dealloc__(self):
        release(&self.missing)

    cdef int find_missing(self, const int32_t *keys, Py_ssize_t n) except -1 nogil:
        """Lists the distinct keys that have no row."""
        cdef Py_ssize_t i
        self.missing.used = 0
        reserve(&self.missing, (min(n, self.maker.n_keys) + 1) * sizeof(int32_t))  # no error may leave marks behind
        for i in range(n):
            if self.index[keys[i]] == NO_ROW:
                self.index[keys[i]] = MISSING
                push(&self.missing, keys[i])
        for i in range(count(&self.missing)):
            self.index[pool_ints(&self.missing)[i]] = NO_ROW
        return 0

    cdef Py_ssize_t look_up(self, const int32_t *keys, Py_ssize_t n, Py_ssize_t most_new,
                            int32_t *rows) except -1 nogil:
        """Sets `rows` to where the row of each key starts in a slice, and returns 0. If more than `most_new` rows are
        missing, or there is no room for them, it only returns their number."""
        cdef Py_ssize_t i, n_missing
        cdef int32_t *missing
        with self.lock:
            self.find_missing(keys, n)
            missing = pool_ints(&self.missing)
            n_missing = count(&self.missing)
            if n_missing > min(most_new, self.slices.shape[1] - self.n_filled):
                return n_missing
            qsort(missing, n_missing, sizeof(int32_t), compare_keys)
            self.maker.make(missing, n_missing, 0, self.slices, self.n_filled)
            for i in range(n_missing):
                self.index[missing[i]] = (self.n_filled + i) * PAD
            self.n_filled += n_missing
            for i in range(n):
                rows[i] = self.index[keys[i]]
        return 0

    def find(self, keys_, Py_ssize_t most_new):
        """The keys' rows and 0, or None and the number of missing rows; see `look_up`."""
        cdef View keys = ints(keys_, 1)
        cdef Py_ssize_t n_missing
        require_ids(keys.ints, keys.shape[0], self.maker.n_keys)
        result = empty(keys.shape[0], int32)
        cdef int32_t *rows = ints(result, 1).ints
        with nogil:
            n_missing = self.look_up(keys.ints, keys.shape[0], most_new, rows)
        return (None, n_missing) if n_missing else (result, 0)

"""Layers that read runs of rows, as in `featurefn.network.graph`.

Such a layer is linear in each source, so a source's rows are multiplied by their weights before they are laid out in
runs and summed. Far fewer rows are distinct than stand in runs.
"""
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.views cimport View, floats, ints
from cython_ext.network.dense cimport PAD, Kernel, on_line

import numpy as np

from cython_ext.network.dense import ACTIVATIONS

cdef object empty = np.empty, float32 = np.float32, int32 = np.int32

cdef enum:  # what a row number picks of a source
    ROW, MEMBER, SUM_FROM_LEFT, SUM_FROM_RIGHT

cdef enum:
    MOST_SOURCES = 16

READINGS = ("row", "member", "left", "right")


cdef struct Source:
    View products  # its rows times its weights
    int reading
    Py_ssize_t n_choices  # of row numbers
    Py_ssize_t first_row  # in the table of all sources, whose row 0 is zeros


cdef struct Runs:
    View members
    View offsets


cdef void lay_out(const Source *source, const Runs *runs, Py_ssize_t column, float *table) noexcept nogil:
    """Writes one slice of the source's rows, or of its running sums, into the table."""
    cdef Py_ssize_t width = source.products.shape[1]
    cdef const float *products = source.products.floats + column
    cdef float *rows = table + source.first_row * PAD
    cdef Py_ssize_t step = 1 if source.reading == SUM_FROM_LEFT else -1
    cdef Py_ssize_t run, i, j, member
    cdef const float *own
    cdef const float *before
    if source.reading == ROW or source.reading == MEMBER:
        for i in range(source.products.shape[0]):
            memcpy(rows + i * PAD, products + i * width, PAD * sizeof(float))
        return
    for run in range(runs.offsets.shape[0] - 1):
        member = runs.offsets.ints[run] if step > 0 else runs.offsets.ints[run + 1] - 1
        before = table
        for i in range(runs.offsets.ints[run + 1] - runs.offsets.ints[run]):
            own = products + runs.members.ints[member] * width
            for j in range(PAD):
                rows[member * PAD + j] = before[j] + own[j]
            before = rows + member * PAD
            member += step


def sum_sources(Kernel kernel not None, list products, readings, rows_, members_, offsets_, bias_, str activation):
    """[n, width]: f(bias + a row of each source), which `rows` [n, sources] choose; -1 is zeros.

    Each source has its `products` [rows, width], and one of `READINGS`. `offsets` cut the `members` into runs.
    """
    cdef View rows = ints(rows_, 2)
    cdef View bias = floats(bias_, 1)
    cdef Runs runs = Runs(ints(members_, 1), ints(offsets_, 1))
    cdef int f = ACTIVATIONS.index(activation)
    cdef Py_ssize_t n = rows.shape[0]
    cdef Py_ssize_t n_sources = rows.shape[1]
    cdef Py_ssize_t width = bias.shape[0]
    cdef Py_ssize_t n_rows = 1
    cdef Py_ssize_t i, j, part
    cdef int32_t row
    cdef Source sources[MOST_SOURCES]
    cdef Source *source
    require(len(products) == len(readings) == n_sources <= MOST_SOURCES and width % PAD == 0, "shapes differ")
    require_ids(runs.offsets.ints, runs.offsets.shape[0], runs.members.shape[0] + 1)
    for j in range(n_sources):
        source = &sources[j]
        source.products = floats(products[j], 2)
        source.reading = READINGS.index(readings[j])
        source.n_choices = source.products.shape[0] if source.reading == ROW else runs.members.shape[0]
        source.first_row = n_rows
        n_rows += source.products.shape[0] if source.reading == MEMBER else source.n_choices
        require(source.products.shape[1] == width and n_rows * PAD < 1 << 31, "shapes differ")
        if source.reading != ROW:
            require_ids(runs.members.ints, runs.members.shape[0], source.products.shape[0])
    table_array = empty(n_rows * PAD + 16, float32)
    start_array = empty((n, n_sources), int32)
    result = empty((n, width), float32)
    cdef float *table = on_line(floats(table_array, 1).floats)
    cdef int32_t *starts = ints(start_array, 2).ints
    cdef float *out = floats(result, 2).floats
    with nogil:
        for i in range(n):
            for j in range(n_sources):
                row = rows.ints[i * n_sources + j]
                if not -1 <= row < sources[j].n_choices:
                    raise ValueError("an id is out of range")
                if row >= 0 and sources[j].reading == MEMBER:
                    row = runs.members.ints[row]
                starts[i * n_sources + j] = 0 if row < 0 else (sources[j].first_row + row) * PAD
        memset(table, 0, PAD * sizeof(float))
        for part in range(width // PAD):
            for j in range(n_sources):
                lay_out(&sources[j], &runs, part * PAD, table)
            kernel.run.sum_rows(table, starts, n, n, n_sources, bias.floats + part * PAD, f, width, out + part * PAD,
                                NULL)
    return result


def log_softmax(const float[::1] scores, const int32_t[::1] offsets):
    """Within each run that the offsets cut."""
    cdef Py_ssize_t run, i
    cdef double top, total
    require_ids(&offsets[0], offsets.shape[0], scores.shape[0] + 1)
    result = np.zeros(scores.shape[0])
    cdef double[::1] out = result
    with nogil:
        for run in range(offsets.shape[0] - 1):
            top = -INFINITY
            total = 0
            for i in range(offsets[run], offsets[run + 1]):
                top = max(top, scores[i])
            for i in range(offsets[run], offsets[run + 1]):
                total += exp(scores[i] - top)
            total = log(total)
            for i in range(offsets[run], offsets[run + 1]):
                out[i] = scores[i] - top - total
    return result

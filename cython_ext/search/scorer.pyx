"""The protocol of `featurefn.features.incremental.Scorer` for code that runs without the GIL.

A `CompiledScorer` is a `Scorer` to Python callers, and a `PythonScorer` is the reverse.
"""
cimport cython
from libc.string cimport memcpy
from libcpp.vector cimport vector

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.pools cimport Pool, push, release
from cython_ext.containers.views cimport ints
from cython_ext.rules.limits cimport SLOT

import numpy as np


cdef struct Variant:  # of a word
    int32_t tag
    int32_t label
    int32_t next


@cython.final
cdef class RuleItems:
    """The words of some rules as *items*, which number the distinct triples of a word, a tag and a label. Rules repeat
    few of them, so a model looks up only their `first_rows`."""

    def __cinit__(self, const int32_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] tags,
                  const int32_t[::1] labels, Py_ssize_t n_symbols):
        cdef Py_ssize_t n = words.shape[0]
        require(offsets[offsets.shape[0] - 1] == n == tags.shape[0] == labels.shape[0], "shapes differ")
        require_ids(&words[0], n, n_symbols)
        cdef int32_t[::1] items = np.empty(n, np.int32)
        cdef int32_t[::1] latest = np.zeros(n_symbols, np.int32)  # 1 + each word's latest item
        cdef vector[Variant] variants
        cdef Pool first_rows = Pool(NULL, 0, 0)
        cdef Py_ssize_t row
        cdef int32_t item
        try:
            with nogil:
                for row in range(n):
                    item = latest[words[row]] - 1
                    while item >= 0 and (variants[item].tag != tags[row] or variants[item].label != labels[row]):
                        item = variants[item].next
                    if item < 0 and words[row] != SLOT:
                        item = variants.size()
                        variants.push_back(Variant(tags[row], labels[row], latest[words[row]] - 1))
                        latest[words[row]] = item + 1
                        push(&first_rows, row)
                    items[row] = item
            self.first_rows = hand_over(&first_rows)
        finally:
            release(&first_rows)
        self.offsets = offsets
        self.items = items


cdef Output output_of(double[:, ::1] scores, double[:, ::1] estimates, const int32_t[:, ::1] states,
                      Py_ssize_t state_width) except *:
    require(scores.shape[0] == estimates.shape[0] == states.shape[0] and scores.shape[1] == estimates.shape[1] > 0
            and states.shape[1] == state_width, "shapes differ")
    return Output(scores.shape[1], &scores[0, 0], &estimates[0, 0], <int32_t *>&states[0, 0])


cdef class CompiledScorer:
    """A subclass sets `state_width` and `rules`, and defines `extend_batch` and `finish_batch`."""

    cdef int extend_batch(self, const Batch *batch, Output *out) except -1 nogil:
        raise NotImplementedError

    cdef int finish_batch(self, Py_ssize_t n, Output *out) except -1 nogil:
        """Adds to the scores of n hypotheses what was unsettled in their states."""
        raise NotImplementedError

    def extend(self, batch, out):
        cdef const int32_t[::1] rules = batch.rule
        cdef const int32_t[::1] offsets = batch.offsets
        cdef const int32_t[::1] child_slots = batch.child_slots
        cdef const int32_t[:, ::1] child_states = batch.child_states
        cdef Output output = output_of(out.scores, out.estimates, out.states, self.state_width)
        cdef Py_ssize_t n = rules.shape[0]
        cdef Py_ssize_t n_slots = 0
        cdef Py_ssize_t i, row
        require(self.rules is not None and len(out.states) == n == offsets.shape[0] - 1, "shapes differ")
        require_ids(&rules[0], n, self.rules.offsets.shape[0] - 1)
        for i in range(n):
            for row in range(self.rules.offsets[rules[i]], self.rules.offsets[rules[i] + 1]):
                n_slots += self.rules.items[row] == SLOT_ITEM
            require(offsets[0] == 0 and offsets[i + 1] == n_slots, "each slot needs one child")
        require(n_slots == child_states.shape[0] and child_states.shape[1] == self.state_width,
                "each slot needs one child")
        cdef Batch own = Batch(n, &rules[0], &offsets[0], &child_states[0, 0], &child_slots[0])
        with nogil:
            self.extend_batch(&own, &output)

    def finish(self, states, scores):
        cdef Output output = output_of(scores, scores, states, self.state_width)
        cdef Py_ssize_t n = len(states)
        with nogil:
            self.finish_batch(n, &output)


cdef object copy_of(const int32_t *values, Py_ssize_t n):
    array = np.empty(n, np.int32)
    memcpy(ints(array, 1).ints, values, n * sizeof(int32_t))
    return array


@cython.final
cdef class PythonScorer(CompiledScorer):
    """Calls `extend(rules, offsets, child_states, child_slots)`, which gives scores, estimates and states, and
    `finish(states)`, which gives scores."""

    cdef object extend_function, finish_function

    def __init__(self, extend, finish, Py_ssize_t state_width):
        self.extend_function = extend
        self.finish_function = finish
        self.state_width = state_width

    cdef int extend_batch(self, const Batch *batch, Output *out) except -1 nogil:
        with gil:
            return self.call_extend(batch, out)

    cdef int finish_batch(self, Py_ssize_t n, Output *out) except -1 nogil:
        with gil:
            return self.call_finish(n, out)

    cdef int call_extend(self, const Batch *batch, Output *out) except -1:
        cdef Py_ssize_t n = batch.size
        cdef Py_ssize_t n_children = batch.offsets[n]
        child_states = copy_of(batch.child_states, n_children * self.state_width).reshape(n_children, self.state_width)
        scores, estimates, states = self.extend_function(
            copy_of(batch.rules, n), copy_of(batch.offsets, n + 1), child_states,
            copy_of(batch.child_slots, n_children))
        require(states.shape == (n, self.state_width), "shapes differ")
        copy_scores(out.scores, scores, n, out.n_scores)
        copy_scores(out.estimates, estimates, n, out.n_scores)
        memcpy(out.states, ints(states, 2).ints, n * self.state_width * sizeof(int32_t))
        return 0

    cdef int call_finish(self, Py_ssize_t n, Output *out) except -1:
        states = copy_of(out.states, n * self.state_width).reshape(n, self.state_width)
        return copy_scores(out.scores, self.finish_function(states), n, out.n_scores)


cdef int copy_scores(double *out, const double[:, ::1] scores, Py_ssize_t n, Py_ssize_t n_scores) except -1:
    require(scores.shape[0] == n and scores.shape[1] == n_scores, "shapes differ")
    memcpy(out, &scores[0, 0], n * n_scores * sizeof(double))
    return 0

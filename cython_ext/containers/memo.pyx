"""Scoring each distinct event once. An *event* is a row of ids: a context, and then what is predicted."""
cimport cython
from libc.string cimport memcpy

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.pools cimport count, ints
from cython_ext.containers.views cimport View, ints as int_view

import numpy as np

cdef object empty = np.empty, int32 = np.int32, in_one_piece = np.ascontiguousarray


cdef class Memo:
    """Numbers events as they come, and keeps their scores. For one thread at a time.

    A subclass defines `number`, and either `score_new` or, in Python, `score_from(first)`, which gives the scores of
    the events from that number on.
    """

    def __dealloc__(self):
        release(&self.known)
        release(&self.numbers)

    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil:
        """Gives equal events one number, counting from 0."""
        raise NotImplementedError

    cdef int score_new(self) except -1 nogil:
        """Scores the events that have a number but no score yet."""
        with gil:
            return self.score_in_python()

    cdef int score_in_python(self) except -1:
        cdef const double[::1] scores = in_one_piece(self.score_from(self.n_scored()), float)
        memcpy(self.add_scores(scores.shape[0]), &scores[0], scores.shape[0] * sizeof(double))
        return 0

    cdef Py_ssize_t n_scored(self) noexcept nogil:
        return self.known.used // sizeof(double)

    cdef double *add_scores(self, Py_ssize_t n) except NULL nogil:
        """Room for the scores of the next n events."""
        return <double *>claim(&self.known, n * sizeof(double))

    cdef int add_up(self, Events *events, double *sums) except -1 nogil:
        """Adds each event's score to its owner's sum, and empties `events`."""
        cdef Py_ssize_t n = count(&events.owners)
        cdef Py_ssize_t i
        cdef int32_t highest = -1
        self.numbers.used = 0
        cdef int32_t *numbers = <int32_t *>claim(&self.numbers, n * sizeof(int32_t))
        self.number(ints(&events.rows), n, numbers)
        for i in range(n):
            highest = max(highest, numbers[i])
        if highest >= self.n_scored():
            self.score_new()
        if highest >= self.n_scored():
            raise ValueError("each event needs a score")
        for i in range(n):
            sums[ints(&events.owners)[i]] += (<double *>self.known.data)[numbers[i]]
        events.rows.used = 0
        events.owners.used = 0
        return 0

    def add(self, events_):
        """The numbers of events [n, width]."""
        cdef View events = int_view(events_, 2)
        require(events.shape[1] == self.width, "an event needs one id per slot, and its target")
        result = empty(events.shape[0], int32)
        cdef int32_t *numbers = int_view(result, 1).ints
        with nogil:
            self.number(events.ints, events.shape[0], numbers)
        return result

    def scores(self, numbers_):
        """The scores of the events with these numbers. If one has none yet, all new events are scored at once."""
        cdef View numbers = int_view(numbers_, 1)
        cdef Py_ssize_t i
        cdef int32_t highest = -1
        for i in range(numbers.shape[0]):
            highest = max(highest, numbers.ints[i])
        if highest >= self.n_scored():
            with nogil:
                self.score_new()
        require_ids(numbers.ints, numbers.shape[0], self.n_scored())
        result = empty(numbers.shape[0])
        cdef double[::1] scores = result
        with nogil:
            for i in range(numbers.shape[0]):
                scores[i] = (<double *>self.known.data)[numbers.ints[i]]
        return result

    def __call__(self, events):
        return self.scores(self.add(events))


cdef class RowMemo(Memo):
    """Keeps each distinct event whole."""

    def __init__(self, Py_ssize_t width):
        self.width = width
        self.events = RowSet(width)

    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil:
        return self.events.number(events, n, numbers)


@cython.final
cdef class FunctionMemo(RowMemo):
    """Takes its scores from a Python function of events [n, width]."""

    cdef object function

    def __init__(self, Py_ssize_t width, function):
        super().__init__(width)
        self.function = function

    def score_from(self, Py_ssize_t first):
        cdef Py_ssize_t n = self.events.size - first
        require(first >= 0 and n > 0, "no event has this number")
        events = empty((n, self.width), int32)
        memcpy(int_view(events, 2).ints, self.events.get(first), n * self.width * sizeof(int32_t))
        return self.function(events)

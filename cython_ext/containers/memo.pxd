from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool, claim, push, release
from cython_ext.containers.rows cimport RowSet


cdef struct Events:  # rows of ids, each with an owner: the word or hypothesis whose score it counts under
    Pool rows
    Pool owners
    Py_ssize_t width


cdef inline int32_t *add_event(Events *events, int32_t owner) except NULL nogil:
    """The row of one more event, for the caller to fill."""
    push(&events.owners, owner)
    return <int32_t *>claim(&events.rows, events.width * sizeof(int32_t))


cdef inline void release_events(Events *events) noexcept nogil:
    release(&events.rows)
    release(&events.owners)


cdef class Memo:
    cdef readonly Py_ssize_t width
    cdef Pool known  # the score of each distinct event, by its number
    cdef Pool numbers

    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil
    cdef int score_new(self) except -1 nogil
    cdef int score_in_python(self) except -1
    cdef Py_ssize_t n_scored(self) noexcept nogil
    cdef double *add_scores(self, Py_ssize_t n) except NULL nogil
    cdef int add_up(self, Events *events, double *sums) except -1 nogil


cdef class RowMemo(Memo):
    cdef RowSet events

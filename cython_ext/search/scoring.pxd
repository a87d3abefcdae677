from cpython.object cimport PyObject
from libc.stdint cimport int32_t
from libcpp.vector cimport vector


cdef struct Feature:
    PyObject *scorer  # a CompiledScorer
    Py_ssize_t first_score
    Py_ssize_t n_scores
    Py_ssize_t first_state
    Py_ssize_t state_width


cdef class Scoring:
    cdef list scorers, names
    cdef vector[Feature] features
    cdef vector[double] weights
    cdef Py_ssize_t state_width

    # The batch, which the chart fills: as in `Batch`, with the number of a hypothesis for each child.
    cdef vector[int32_t] rules, offsets, children, child_slots
    # Its results, with a row for each of its hypotheses. All features stand side by side.
    cdef vector[double] settled, estimates  # weighted
    cdef vector[int32_t] new_states

    cdef vector[int32_t] states  # of all hypotheses so far
    cdef vector[double] scores   # of all that were scored, in order, and then of those that were finished

    cdef vector[int32_t] own_children, own_states
    cdef vector[double] own_scores, own_estimates

    cdef int start_batch(self) except -1 nogil
    cdef int score_batch(self) except -1 nogil
    cdef int keep_state(self, Py_ssize_t row) except -1 nogil
    cdef int finish(self, const int32_t *hypotheses, Py_ssize_t n) except -1 nogil
    cdef int gather_states(self, const Feature *feature, const int32_t *hypotheses, Py_ssize_t n) except -1 nogil
    cdef double *add_rows(self, Py_ssize_t n) except? NULL nogil
    cdef int add_results(self, Py_ssize_t number, Py_ssize_t n, double *scores) except -1 nogil

from libc.stdint cimport int32_t

cdef enum:
    SLOT_ITEM = -1


cdef struct Batch:  # as in `featurefn.features.incremental`, which has the shapes
    Py_ssize_t size
    const int32_t *rules
    const int32_t *offsets
    const int32_t *child_states
    const int32_t *child_slots


cdef struct Output:  # likewise
    Py_ssize_t n_scores
    double *scores
    double *estimates
    int32_t *states


cdef class RuleItems:
    cdef readonly object first_rows
    cdef const int32_t[::1] offsets, items


cdef class CompiledScorer:
    cdef readonly Py_ssize_t state_width
    cdef RuleItems rules

    cdef int extend_batch(self, const Batch *batch, Output *out) except -1 nogil
    cdef int finish_batch(self, Py_ssize_t n, Output *out) except -1 nogil

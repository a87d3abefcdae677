from libc.stdint cimport int32_t

from cython_ext.containers.checks cimport require_ids
from cython_ext.containers.views cimport View


cdef extern from "dense.h" nogil:
    enum: PAD
    ctypedef struct Sparse:
        int32_t *offsets
        int32_t *columns
        float *values
        size_t width
    ctypedef struct Variant:
        const char *name
        void (*sum_rows)(const float *, const int32_t *, size_t, size_t, size_t, const float *, int, size_t, float *,
                         const int32_t *) noexcept nogil
        void (*predict)(const float *, const int32_t *, size_t, size_t, int, const float *, size_t, size_t,
                        float *) noexcept nogil
        void (*product)(const float *, const int32_t *, size_t, size_t, const float *, float *) noexcept nogil
        void (*sparse_affine)(const Sparse *, const int32_t *, size_t, size_t, const float *, const float *, int,
                              size_t, float *) noexcept nogil
        void (*sparse_product)(const Sparse *, size_t, const float *, float *) noexcept nogil
        float (*dot)(const float *, const float *, size_t) noexcept nogil
        float (*log_sum_exp)(const float *, const float *, size_t) noexcept nogil
    int supported_variants(const Variant **)


cdef class Kernel:
    cdef const Variant *run
    cdef readonly str name


cdef inline float *on_line(float *memory) noexcept nogil:
    """The first start of a cache line, at most 15 floats on."""
    return memory + (-<size_t>memory & 63) // 4


cdef inline int check_rows(View table, View rows) except -1:
    """`rows` must be where rows start within a slice of the table."""
    return require_ids(rows.ints, rows.shape[0] * rows.shape[1], (table.shape[1] - 1) * PAD + 1)

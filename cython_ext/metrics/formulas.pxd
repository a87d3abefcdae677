cdef class Formula:
    cdef list terms
    cdef readonly Py_ssize_t width
    cdef int apply(self, const double[:, ::1] statistics, Py_ssize_t n, double *scores, double *lengths) except -1

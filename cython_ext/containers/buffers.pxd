from cython_ext.containers.pools cimport Pool


cdef object hand_over(Pool *pool)

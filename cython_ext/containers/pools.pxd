"""Growing arrays for loops that run without the GIL."""
from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc


cdef struct Pool:
    char *data
    Py_ssize_t used  # bytes
    Py_ssize_t room


cdef inline int reserve(Pool *pool, Py_ssize_t room) except -1 nogil:
    """Makes the pool's memory at least this large. Earlier pointers into it become invalid."""
    cdef char *larger
    if room > pool.room:
        larger = <char *>realloc(pool.data, room)
        if larger == NULL:
            raise MemoryError
        pool.data = larger
        pool.room = room
    return 0


cdef inline void *claim(Pool *pool, Py_ssize_t size) except NULL nogil:
    """`size` more bytes. Earlier pointers into the pool become invalid."""
    if pool.used + size >= pool.room:
        reserve(pool, 2 * (pool.used + size) + 1024)
    pool.used += size
    return pool.data + pool.used - size


cdef inline int push(Pool *pool, int32_t value) except -1 nogil:
    (<int32_t *>claim(pool, 4))[0] = value
    return 0


cdef inline int32_t *ints(Pool *pool) noexcept nogil:
    return <int32_t *>pool.data


cdef inline int32_t count(Pool *pool) noexcept nogil:
    """Of int32 values."""
    return pool.used // 4


cdef inline void release(Pool *pool) noexcept nogil:
    free(pool.data)
    pool[0] = Pool(NULL, 0, 0)


cdef inline object drain(Pool *pool, object np, str dtype="i4"):
    """The pool's content as an array. The pool is then empty."""
    array = np.frombuffer(bytearray(pool.data[:pool.used] if pool.used else b""), dtype)
    pool.used = 0
    return array

"""Growing arrays, and heaps inside one, for loops that run without the GIL."""
from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc


cdef struct Pool:
    char *data
    Py_ssize_t used  # bytes
    Py_ssize_t room


cdef inline void *claim(Pool *pool, Py_ssize_t size) except NULL nogil:
    """`size` more bytes. Earlier pointers into the pool become invalid."""
    cdef char *larger
    if pool.used + size >= pool.room:
        larger = <char *>realloc(pool.data, 2 * (pool.used + size) + 1024)
        if larger == NULL:
            with gil:
                raise MemoryError
        pool.data, pool.room = larger, 2 * (pool.used + size) + 1024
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
    pool.data, pool.used, pool.room = NULL, 0, 0


cdef inline object drain(Pool *pool, object np, str dtype="i4"):
    """The pool's content as an array. The pool is then empty."""
    array = np.frombuffer(bytearray(pool.data[:pool.used] if pool.used else b""), dtype)
    pool.used = 0
    return array


# A skew heap, greatest key first and the earliest entry on ties. A heap is the index of its top entry, or -1.
cdef struct Entry:
    double key
    int32_t left
    int32_t right
    int32_t value


cdef inline Entry *entry(Pool *pool, int32_t heap) noexcept nogil:
    return <Entry *>pool.data + heap


cdef inline int32_t meld(Pool *pool, int32_t a, int32_t b) noexcept nogil:
    cdef int32_t top = -1
    cdef int32_t *place = &top
    cdef Entry *first
    while a >= 0 and b >= 0:
        if entry(pool, b).key > entry(pool, a).key or entry(pool, b).key == entry(pool, a).key and b < a:
            a, b = b, a
        first = entry(pool, a)
        place[0], a = a, first.right
        first.right, place = first.left, &first.left
    place[0] = a if a >= 0 else b
    return top


cdef inline int32_t heap_add(Pool *pool, int32_t heap, double key, int32_t value) except -2 nogil:
    (<Entry *>claim(pool, sizeof(Entry)))[0] = Entry(key, -1, -1, value)
    return meld(pool, heap, pool.used // sizeof(Entry) - 1)


cdef inline int32_t heap_rest(Pool *pool, int32_t heap) noexcept nogil:
    return meld(pool, entry(pool, heap).left, entry(pool, heap).right)

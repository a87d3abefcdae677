from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memchr, memcmp, strlen


cdef enum:
    LONGEST_SENTENCE = 5000  # words
    MOST_NODES = 4 * LONGEST_SENTENCE  # of a nested tree, and so its deepest nesting


cdef struct Span:
    const char *start
    const char *end


cdef struct Entry:
    const char *text  # NULL in a free entry
    Py_ssize_t size
    uint32_t hash
    int32_t id


cdef class Interner:
    cdef Entry *entries
    cdef size_t mask
    cdef list keys
    cdef object numbering
    cdef int32_t id(self, Span token) except -1 nogil
    cdef int32_t insert(self, Entry *entry, Span token, uint32_t hash) except -1 with gil
    cdef int resize(self, size_t size) except -1


cdef class Words:
    cdef Interner interner
    cdef int32_t[::1] offsets, words
    cdef Py_ssize_t count
    cdef int add(self, Span text) except -1


cdef int check_length(Py_ssize_t words, Py_ssize_t line) except -1 nogil
cpdef Py_ssize_t count_lines(bytes block) noexcept
cdef double number(Span token) except? -1


cdef inline Span span(const char *start, const char *end) noexcept nogil:
    cdef Span text
    text.start = start
    text.end = end
    return text


cdef inline bint is_space(char c) noexcept nogil:
    return c == c' ' or c == c'\t'


cdef inline bint is_empty(Span text) noexcept nogil:
    return text.start >= text.end


cdef inline Span span_of(bytes block):
    cdef const char *start = block
    return span(start, start + len(block))


cdef inline Span trim(Span text) noexcept nogil:
    while text.start < text.end and is_space(text.start[0]):
        text.start += 1
    while text.start < text.end and is_space((text.end - 1)[0]):
        text.end -= 1
    return text


cdef inline Span take_until(Span *text, char delimiter) noexcept nogil:
    """Removes from `text` all up to the delimiter and returns it, without the delimiter."""
    cdef const char *found = <const char *>memchr(text.start, delimiter, text.end - text.start)
    cdef Span taken = text[0]
    if found == NULL:
        text.start = text.end
    else:
        taken.end = found
        text.start = found + 1
    return taken


cdef inline Span take_token(Span *text) noexcept nogil:
    """Removes the next space-separated token from `text` and returns it; empty at the end."""
    cdef const char *start = text.start
    while start < text.end and is_space(start[0]):
        start += 1
    cdef const char *end = start
    while end < text.end and not is_space(end[0]):
        end += 1
    text.start = end
    return span(start, end)


cdef inline bint holds(Span text, char c) noexcept nogil:
    return memchr(text.start, c, text.end - text.start) != NULL


cdef inline bint same(Span a, Span b) noexcept nogil:
    return a.end - a.start == b.end - b.start and not memcmp(a.start, b.start, a.end - a.start)


cdef inline bint spells(Span text, const char *word) noexcept nogil:
    return same(text, span(word, word + strlen(word)))


cdef inline int32_t natural(Span text) noexcept nogil:
    """The value of up to nine digits, or -1."""
    cdef int32_t value = 0
    if is_empty(text) or text.end - text.start > 9:
        return -1
    while text.start < text.end:
        if not c'0' <= text.start[0] <= c'9':
            return -1
        value = 10 * value + text.start[0] - c'0'
        text.start += 1
    return value


cdef inline str shown(Span text):
    """The start of the text, quoted for a message."""
    return repr(text.start[:min(text.end - text.start, 60)].decode("utf-8", "ignore"))

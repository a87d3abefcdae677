"""The words of a translation as a hash, which can be put together from the hashes of its parts."""
from libc.stdint cimport int32_t, uint64_t

from cython_ext.containers.interning cimport Sequences
from cython_ext.rules.limits cimport SLOT


cdef struct Text:
    uint64_t hash  # a polynomial in the words
    uint64_t power


cdef inline Text text_of(const int32_t *words, int32_t size, const Text *children) noexcept nogil:
    """Of a rule with a child in each slot."""
    cdef Text text = Text(0, 1)
    cdef Text part
    cdef int32_t i
    for i in range(size):
        if words[i] == SLOT:
            part = children[0]
            children += 1
        else:
            part = Text(words[i] + 1, 0x9E3779B97F4A7C15ULL)
        text = Text(text.hash * part.power + part.hash, text.power * part.power)
    return text


cdef inline int32_t number_text(Sequences texts, int32_t place, Text text) except -1 nogil:
    """Equal texts get one number if they are in the same place."""
    cdef int32_t key[3]
    key[0] = place
    key[1] = <int32_t>text.hash
    key[2] = <int32_t>(text.hash >> 32)
    return texts.number(key, 3)

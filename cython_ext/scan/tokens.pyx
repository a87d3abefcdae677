"""Bytes to symbol ids. Every scanner takes a block of whole UTF-8 lines, each ending in a line feed."""
cimport cython
from cpython.conversion cimport PyOS_string_to_double
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport isfinite

import numpy as np

MOST_WORDS = LONGEST_SENTENCE


class ScanError(ValueError):
    """A fault in a block; `line` counts from 0 within it."""

    def __init__(self, message, line=0):
        super().__init__(message)
        self.line = line


@cython.final
cdef class Interner:
    """Gives each token the id `numbering(text)`, which it asks for once per spelling."""

    def __cinit__(self, numbering):
        self.numbering = numbering
        self.keys = []  # owns the entries' text
        self.resize(64)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    cdef int resize(self, size_t size) except -1:
        cdef Entry *entries = <Entry *>PyMem_Calloc(size, sizeof(Entry))
        cdef size_t i, slot
        if entries == NULL:
            raise MemoryError
        for i in range(self.mask + 1 if self.entries else 0):
            if self.entries[i].text:
                slot = self.entries[i].hash & (size - 1)
                while entries[slot].text:
                    slot = (slot + 1) & (size - 1)
                entries[slot] = self.entries[i]
        PyMem_Free(self.entries)
        self.entries = entries
        self.mask = size - 1
        return 0

    cdef int32_t id(self, Span token) except -1 nogil:
        cdef Py_ssize_t i, size = token.end - token.start
        cdef uint32_t hash = 2166136261U
        for i in range(size):
            hash = (hash ^ <unsigned char>token.start[i]) * 16777619U
        hash ^= hash >> 15
        cdef Entry *entry = &self.entries[hash & self.mask]
        while entry.text:
            if entry.hash == hash and entry.size == size:
                for i in range(size):
                    if entry.text[i] != token.start[i]:
                        break
                else:
                    return entry.id
            entry = &self.entries[(entry - self.entries + 1) & self.mask]
        return self.insert(entry, token, hash)

    cdef int32_t insert(self, Entry *entry, Span token, uint32_t hash) except -1 with gil:
        cdef bytes key = token.start[:token.end - token.start]
        cdef int32_t id = self.numbering(key.decode("utf-8"))
        self.keys.append(key)
        entry[0] = Entry(key, len(key), hash, id)
        if <size_t>len(self.keys) * 2 > self.mask:
            self.resize(4 * (self.mask + 1))
        return id


@cython.final
cdef class Words:
    """Collects the tokens of sentences taken from one block."""

    def __cinit__(self, Interner interner, Py_ssize_t n_lines, Py_ssize_t n_bytes):
        self.interner = interner
        self.offsets = np.zeros(n_lines + 1, np.int32)
        self.words = np.empty(n_bytes // 2 + 1, np.int32)

    cdef int add(self, Span text) except -1:
        cdef int32_t n = self.offsets[self.count]
        cdef Span token = take_token(&text)
        while not is_empty(token):
            self.words[n] = self.interner.id(token)
            n += 1
            check_length(n - self.offsets[self.count], self.count)
            token = take_token(&text)
        self.count += 1
        self.offsets[self.count] = n
        return 0

    def columns(self):
        return {"offsets": np.array(self.offsets[:self.count + 1]),
                "words": np.array(self.words[:self.offsets[self.count]])}


cdef int check_length(Py_ssize_t words, Py_ssize_t line) except -1 nogil:
    if words > LONGEST_SENTENCE:
        raise ScanError(f"this sentence has over {LONGEST_SENTENCE} words; split the text into sentences", line)
    return 0


cpdef Py_ssize_t count_lines(bytes block) noexcept:
    """The number of line feeds; several times faster than bytes.count."""
    cdef Span rest = span_of(block)
    cdef Py_ssize_t n = 0
    while not is_empty(rest):
        n += take_until(&rest, c'\n').end < rest.end
    return n


cdef double number(Span token) except? -1:
    cdef char *end = NULL
    cdef const char *at = token.start + (token.start[0] == c'-')
    cdef double value = 0, scale = 0
    # Up to 15 digits and a power of ten are exact, so their quotient is rounded as the general way would round it.
    if 0 < token.end - at <= 15 and at[0] != c'.':
        while at < token.end and (c'0' <= at[0] <= c'9' or at[0] == c'.' and not scale):
            if at[0] == c'.':
                scale = 1
            else:
                value = 10 * value + (at[0] - c'0')
                scale = 10 * scale
            at += 1
        if at == token.end:
            return (-value if token.start[0] == c'-' else value) / (scale or 1)
    try:
        value = PyOS_string_to_double(token.start, &end, NULL)
    except ValueError:
        pass
    if end != token.end or not isfinite(value):
        raise ScanError(f"the score {shown(token)} is not a finite number; write one such as -0.5")
    return value


def scan_text(bytes block, Interner interner):
    """The columns of a sentence per line."""
    cdef Span rest = span_of(block)
    cdef Words words = Words(interner, count_lines(block) + 1, len(block))
    while not is_empty(rest):
        words.add(take_until(&rest, c'\n'))
    return words.columns()

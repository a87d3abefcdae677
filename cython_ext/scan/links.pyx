"""Word alignments written as `0-0 1-2` to columns."""
cimport cython

from cython_ext.scan.tokens cimport count_lines, is_empty, natural, shown, span_of, take_token, take_until

import numpy as np

from cython_ext.scan.tokens import ScanError


@cython.final
cdef class LinkPairs:
    """Collects the alignments taken from one block."""

    def __cinit__(self, Py_ssize_t n_lines, Py_ssize_t n_bytes):
        self.offsets = np.zeros(n_lines + 1, np.int32)
        self.source, self.target = [np.empty(n_bytes // 3 + 1, np.int32) for _ in range(2)]

    cdef int add(self, Span text) except -1:
        cdef int32_t n = self.offsets[self.count]
        cdef Span token = take_token(&text), rest
        while not is_empty(token):
            rest = token
            self.source[n] = natural(take_until(&rest, c'-'))
            self.target[n] = natural(rest)
            if self.source[n] < 0 or self.target[n] < 0:
                raise ScanError(f"{shown(token)} is not a link; write source-target word indices, such as 0-1",
                                self.count)
            n += 1
            token = take_token(&text)
        self.count += 1
        self.offsets[self.count] = n
        return 0

    def columns(self):
        cdef Py_ssize_t n = self.offsets[self.count]
        return {"offsets": np.array(self.offsets[:self.count + 1]),
                "source": np.array(self.source[:n]), "target": np.array(self.target[:n])}


def scan_links(bytes block):
    """The columns of an alignment per line."""
    cdef Span rest = span_of(block)
    cdef LinkPairs links = LinkPairs(count_lines(block) + 1, len(block))
    while not is_empty(rest):
        links.add(take_until(&rest, c'\n'))
    return links.columns()

"""The entries of ARPA files. What KenLM refuses in one is refused here."""
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport (
    Interner, Span, count_lines, is_empty, number, shown, span_of, spells, take_token, take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError


cdef double probability(Span token) except? 1:
    if spells(token, b"-inf"):
        return -INFINITY
    cdef double value = number(token)
    if value > 0:
        raise ScanError(f"the log probability {shown(token)} is above 0, as IRSTLM sometimes writes; set it to 0")
    return value


cdef double backoff(Span rest, bint uses_tabs, int order, bint is_highest) except? 1:
    """From what follows an n-gram's words."""
    if is_empty(rest):
        return 0
    if uses_tabs and rest.start[0] != c'\t':
        raise ScanError(f"this {order}-gram has more than {order} words; put a tab before its back-off weight")
    cdef float value = number(trim(rest))
    if not isfinite(value):
        raise ScanError(f"the back-off weight {shown(trim(rest))} is too large; write one such as -0.5")
    if value and is_highest:
        raise ScanError("an n-gram of the highest order has a back-off weight; give a model with all its orders")
    return value


def scan_entries(bytes block, Interner interner, int order, bint is_highest):
    """Words [n, order] and values [n, 2] of the lines `probability word... [backoff]`."""
    cdef Span rest = span_of(block)
    cdef Span line, token
    cdef Py_ssize_t most = count_lines(block) + 1
    cdef Py_ssize_t line_number = -1
    cdef Py_ssize_t n = 0
    cdef Py_ssize_t k
    cdef bint uses_tabs
    cdef int32_t[:, ::1] words = np.empty((most, order), np.int32)
    cdef float[:, ::1] values = np.empty((most, 2), np.float32)
    try:
        while not is_empty(rest):
            line = trim(take_until(&rest, c'\n'))
            line_number += 1
            if is_empty(line):
                continue
            values[n, 0] = probability(take_token(&line))
            uses_tabs = not is_empty(line) and line.start[0] == c'\t'
            for k in range(order):
                token = take_token(&line)
                if is_empty(token):
                    raise ScanError(f"this {order}-gram has {k} words; check that the file is whole")
                words[n, k] = interner.id(token)
            values[n, 1] = backoff(line, uses_tabs, order, is_highest)
            n += 1
    except ScanError as error:
        error.line = line_number
        raise
    return np.asarray(words[:n]), np.asarray(values[:n])

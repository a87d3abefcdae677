"""The entries of ARPA files."""
from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport (
    Interner, Span, count_lines, is_empty, number, span_of, take_token, take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError


def scan_entries(bytes block, Interner interner, int order):
    """Words [n, order] and values [n, 2] of the lines `probability word... [backoff]`."""
    cdef Span rest = span_of(block), line, token
    cdef Py_ssize_t k, n = 0, line_number = -1, most = count_lines(block) + 1
    cdef int32_t[:, ::1] words = np.empty((most, order), np.int32)
    cdef float[:, ::1] values = np.empty((most, 2), np.float32)
    try:
        while not is_empty(rest):
            line = trim(take_until(&rest, c'\n'))
            line_number += 1
            if is_empty(line):
                continue
            values[n, 0] = number(take_token(&line))
            for k in range(order):
                token = take_token(&line)
                if is_empty(token):
                    raise ScanError(f"this {order}-gram has {k} words; check that the file is whole")
                words[n, k] = interner.id(token)
            values[n, 1] = 0 if is_empty(line) else number(trim(line))
            n += 1
    except ScanError as error:
        error.line = line_number
        raise
    return np.asarray(words[:n]), np.asarray(values[:n])

"""Checking that an n-gram table holds the context of each of its n-grams."""
from libc.stdint cimport int32_t

from cython_ext.lm.ngrams cimport ROOT, Table


def lacking_context(Table table not None, const int32_t[:, ::1] words):
    """The first of some n-grams whose words before the last are not in the table, or -1."""
    cdef Py_ssize_t i, k
    cdef int32_t slot
    for i in range(words.shape[0]):
        slot = ROOT
        for k in range(words.shape[1] - 2, -1, -1):
            slot = table.probe(slot, words[i, k])
            if slot < 0:
                return i
    return -1

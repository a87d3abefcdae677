"""CoNLL-U and CoNLL-X to dependency columns."""
from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport (
    Interner, Span, check_length, count_lines, holds, is_empty, natural, shown, span_of, spells, take_token,
    take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, PHEAD, PDEPREL, N_FIELDS


cdef inline bint is_unset(Span field) noexcept nogil:
    return is_empty(field) or field.end - field.start == 1 and field.start[0] == c'_'


cdef int split(Span line, Span *fields) noexcept nogil:
    """Counts the fields and stores the first ten. Tabs separate them or, in a line with none, spaces."""
    cdef bint tabs = holds(line, c'\t')
    cdef int n = 0
    cdef Span field
    while not is_empty(line):
        field = trim(take_until(&line, c'\t')) if tabs else take_token(&line)
        if n < N_FIELDS:
            fields[n] = field
        n += 1
    return n


def scan_conll(bytes block, Interner interner, bint morphology):
    """The word columns of the block's sentences, and each word's line. Heads are not checked."""
    cdef Span rest = span_of(block), line
    cdef Span fields[N_FIELDS]
    cdef Py_ssize_t most = count_lines(block) + 1, n = 0, n_trees = 0, number = -1
    cdef int32_t index, expected = 1
    cdef int n_fields, head
    cdef int32_t[::1] offsets, words, tags, labels, heads, lemmas, feats, upos, lines
    offsets, words, tags, labels, heads, lemmas, feats, upos, lines = [np.empty(most + 1, np.int32) for _ in range(9)]
    with nogil:
        while not is_empty(rest):
            line = trim(take_until(&rest, c'\n'))
            number += 1
            if is_empty(line):
                expected = 1
                continue
            if line.start[0] == c'#':
                if expected == 1 and spells(line, b"# no words"):
                    offsets[n_trees] = n
                    n_trees += 1
                continue
            n_fields = split(line, fields)
            if n_fields != N_FIELDS and n_fields != PHEAD:
                raise ScanError(f"found {n_fields} columns; a CoNLL word line has 10, separated by tabs", number)
            index = natural(fields[ID])
            if index < 0 and (holds(fields[ID], c'-') or holds(fields[ID], c'.')):
                continue  # a multiword range or an empty node
            if index == 1:  # also without a blank line before it, as when files are joined
                offsets[n_trees] = n
                n_trees += 1
            elif index != expected:
                raise ScanError(f"found word number {shown(fields[ID])} where {expected} is due; "
                                "number each sentence's words from 1, with no blank line among them", number)
            check_length(index, number)
            expected = index + 1
            head = PHEAD if n_fields == N_FIELDS and natural(fields[PHEAD]) >= 0 else HEAD
            heads[n] = natural(fields[head]) - 1
            if heads[n] < -1:
                raise ScanError(f"the head {shown(fields[head])} is not a word number; parse the text first", number)
            if is_empty(fields[FORM]) or is_empty(fields[head + 1]):
                raise ScanError("the word or its relation is empty; write _ for a missing value", number)
            words[n] = interner.id(fields[FORM])
            tags[n] = interner.id(fields[UPOS] if is_unset(fields[XPOS]) else fields[XPOS])
            labels[n] = interner.id(fields[head + 1])
            if morphology:
                lemmas[n] = 0 if is_unset(fields[LEMMA]) else interner.id(fields[LEMMA])
                feats[n] = 0 if is_unset(fields[FEATS]) else interner.id(fields[FEATS])
                upos[n] = 0 if is_unset(fields[UPOS]) else interner.id(fields[UPOS])
            lines[n] = number
            n += 1
    offsets[n_trees] = n
    columns = {"offsets": np.array(offsets[:n_trees + 1]), "words": np.array(words[:n]),
               "tags": np.array(tags[:n]), "labels": np.array(labels[:n]), "heads": np.array(heads[:n])}
    if morphology:
        columns.update(lemmas=np.array(lemmas[:n]), feats=np.array(feats[:n]), upos=np.array(upos[:n]))
    return columns, np.asarray(lines[:n])

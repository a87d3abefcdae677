"""CoNLL-U and CoNLL-X to dependency columns."""
cimport cython
from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport (
    Interner, Span, check_length, count_lines, holds, is_empty, natural, shown, span, span_of, spells, take_token,
    take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, PHEAD, PDEPREL, N_FIELDS
cdef enum:
    MOST_COLUMNS = 64
    UNPARSED = -2  # in place of a head

NO_HEAD = UNPARSED


cdef inline bint is_unset(Span field) noexcept nogil:
    return is_empty(field) or field.end - field.start == 1 and field.start[0] == c'_'


cdef int split(Span line, Span *columns) noexcept nogil:
    """Counts the columns and stores the first ones. Tabs separate them or, in a line with none, spaces."""
    cdef bint tabs = holds(line, c'\t')
    cdef int n = 0
    cdef Span column
    while not is_empty(line):
        column = trim(take_until(&line, c'\t')) if tabs else take_token(&line)
        if n < MOST_COLUMNS:
            columns[n] = column
        n += 1
    return n


@cython.final
cdef class Scanner:
    cdef Interner interner
    cdef bint morphology
    cdef int n_declared           # columns that a header names; 0 if there is none
    cdef int[N_FIELDS] places     # each field's column under that header, or -1
    cdef Span[MOST_COLUMNS] columns
    cdef Span[N_FIELDS] fields
    cdef int32_t[::1] offsets, last_lines
    cdef int32_t[::1] words, tags, labels, heads, lemmas, feats, upos, lines, projective_heads, projective_labels
    cdef Py_ssize_t n_words, n_trees, line
    cdef Py_ssize_t n_projective  # words of this sentence that have a projective head
    cdef int32_t expected         # the next word's number

    def __cinit__(self, Interner interner, Py_ssize_t n_lines, bint morphology, places, int n_declared):
        self.interner = interner
        self.morphology = morphology
        self.places = places
        self.n_declared = n_declared
        self.expected = 1
        (self.offsets, self.last_lines, self.words, self.tags, self.labels, self.heads, self.lemmas, self.feats,
         self.upos, self.lines, self.projective_heads, self.projective_labels) = [
            np.empty(n_lines + 2, np.int32) for _ in range(12)]

    cdef void end_sentence(self) noexcept nogil:
        """CoNLL-X's last two columns are a projective tree only if all words have them. Parsers also use them for
        secondary edges."""
        cdef Py_ssize_t word
        if self.n_trees and self.n_projective == self.n_words - self.offsets[self.n_trees - 1]:
            for word in range(self.offsets[self.n_trees - 1], self.n_words):
                self.heads[word] = self.projective_heads[word]
                self.labels[word] = self.projective_labels[word]
        self.n_projective = 0
        self.offsets[self.n_trees] = self.n_words

    cdef void start_sentence(self) noexcept nogil:
        self.end_sentence()
        self.last_lines[self.n_trees] = self.line
        self.n_trees += 1

    cdef Span *fields_of(self, Span line) except NULL nogil:
        """In the usual order."""
        cdef int field, n = split(line, self.columns)
        cdef const char *unset = b"_"
        if not self.n_declared:
            if n != N_FIELDS and n != PHEAD:
                with gil:
                    raise ScanError(f"found {n} columns; a CoNLL word line has 10, separated by tabs", self.line)
            if n == PHEAD:
                self.columns[PHEAD] = span(unset, unset + 1)
            return self.columns
        if n != self.n_declared or n > MOST_COLUMNS:
            with gil:
                raise ScanError(f"found {n} columns where global.columns names {self.n_declared}; make them agree",
                                self.line)
        for field in range(N_FIELDS):
            self.fields[field] = self.columns[self.places[field]] if self.places[field] >= 0 else span(unset, unset + 1)
        return self.fields

    cdef inline int32_t optional(self, Span field) except -1 nogil:
        return 0 if is_unset(field) else self.interner.id(field)

    cdef int add_word(self, Span *fields) except -1 nogil:
        cdef Py_ssize_t word = self.n_words
        cdef int32_t head = natural(fields[HEAD])
        if head < 0 and not is_unset(fields[HEAD]):
            raise ScanError(f"the head {shown(fields[HEAD])} is not a word number; give one, or 0", self.line)
        if is_empty(fields[FORM]) or is_empty(fields[DEPREL]):
            raise ScanError("the word or its relation is empty; write _ for a missing value", self.line)
        self.words[word] = self.interner.id(fields[FORM])
        self.tags[word] = self.interner.id(fields[UPOS] if is_unset(fields[XPOS]) else fields[XPOS])
        self.labels[word] = self.interner.id(fields[DEPREL])
        self.heads[word] = head - 1 if head >= 0 else UNPARSED
        self.lines[word] = self.line
        if natural(fields[PHEAD]) >= 0 and not is_unset(fields[PDEPREL]):
            self.projective_heads[word] = natural(fields[PHEAD]) - 1
            self.projective_labels[word] = self.interner.id(fields[PDEPREL])
            self.n_projective += 1
        if self.morphology:
            self.lemmas[word] = self.optional(fields[LEMMA])
            self.feats[word] = self.optional(fields[FEATS])
            self.upos[word] = self.optional(fields[UPOS])
        self.n_words += 1
        return 0

    cdef int add_line(self, Span line) except -1 nogil:
        if is_empty(line):
            self.expected = 1
            return 0
        if line.start[0] == c'#':
            if self.expected == 1 and spells(line, b"# no words"):
                self.start_sentence()
            return 0
        cdef Span *fields = self.fields_of(line)
        cdef int32_t number = natural(fields[ID])
        if number < 0 and (holds(fields[ID], c'-') or holds(fields[ID], c'.')):  # a multiword range or an empty node
            if self.expected > 1 and holds(fields[ID], c'.'):
                self.last_lines[self.n_trees - 1] = self.line
            return 0
        if number == 1:  # also without a blank line before it, as when files are joined
            self.start_sentence()
        elif number != self.expected:
            raise ScanError(f"found word number {shown(fields[ID])} where {self.expected} is due; "
                            "number each sentence's words from 1, with no blank line among them", self.line)
        check_length(number, self.line)
        self.expected = number + 1
        self.last_lines[self.n_trees - 1] = self.line
        return self.add_word(fields)


def scan_conll(bytes block, Interner interner, bint morphology, places, int n_declared):
    """The word columns of the block's sentences, each word's line, and each sentence's last line.

    If a header declares the columns, `places` has that of each of the ten usual fields, or -1. Heads are not checked;
    a missing one is `NO_HEAD`.
    """
    if max(places) >= max(n_declared, 1):
        raise ValueError("a field is outside the declared columns")
    cdef Span rest = span_of(block)
    cdef Scanner scanner = Scanner(interner, count_lines(block), morphology, places, n_declared)
    with nogil:
        while not is_empty(rest):
            scanner.add_line(trim(take_until(&rest, c'\n')))
            scanner.line += 1
        scanner.end_sentence()
    cdef Py_ssize_t n = scanner.n_words
    columns = {
        "offsets": np.array(scanner.offsets[:scanner.n_trees + 1]),
        "words": np.array(scanner.words[:n]),
        "tags": np.array(scanner.tags[:n]),
        "labels": np.array(scanner.labels[:n]),
        "heads": np.array(scanner.heads[:n]),
    }
    if morphology:
        columns.update(lemmas=np.array(scanner.lemmas[:n]), feats=np.array(scanner.feats[:n]),
                       upos=np.array(scanner.upos[:n]))
    return columns, np.asarray(scanner.lines[:n]), np.asarray(scanner.last_lines[:scanner.n_trees])

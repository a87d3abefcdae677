"""Moses n-best lists to columns."""
cimport cython
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t

from cython_ext.scan.links cimport LinkPairs
from cython_ext.scan.nested cimport NestedTrees
from cython_ext.scan.tokens cimport (
    Interner, Span, Words, count_lines, holds, is_empty, natural, number, shown, span, span_of, take_token,
    take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError

cdef enum:
    MOST_FIELDS = 8


cdef int split(Span line, Span *fields) noexcept nogil:
    """Stores the trimmed fields between `|||` and returns their number."""
    cdef int n = 0
    cdef const char *start = line.start
    while not is_empty(line) and n < MOST_FIELDS - 1:
        take_until(&line, c'|')
        if line.end - line.start >= 2 and line.start[0] == c'|' and line.start[1] == c'|':
            fields[n] = trim(span(start, line.start - 1))
            n += 1
            start = line.start = line.start + 2
    fields[n] = trim(span(start, line.end))
    return n + 1


cdef inline bint is_name(Span token) noexcept nogil:
    return (token.end - 1)[0] == c'=' or (token.end - 1)[0] == c':'


cdef bint is_mark(Span token) noexcept nogil:
    """Whether it starts a mark of a phrase's source span: |0-1|, or |0-1,wa=... with its scores."""
    if token.start[0] != c'|':
        return False
    token.start += 1
    if natural(take_until(&token, c'-')) < 0:
        return False
    cdef Span last = token
    return natural(take_until(&last, c'|')) >= 0 and (token.end - 1)[0] == c'|' or (
        natural(take_until(&token, c',')) >= 0 and not is_empty(token))


cdef bytes without_markup(Span text):
    """The words alone: without marks, and without their factors if each has some."""
    cdef list words = []
    cdef bint factored = True
    cdef Span token = take_token(&text)
    while not is_empty(token):
        if is_mark(token):
            while not is_empty(token) and (token.end - 1)[0] != c'|':
                token = take_token(&text)
        else:
            factored &= token.start[0] != c'|' and holds(span(token.start, token.end - 1), c'|')
            words.append(token.start[:token.end - token.start])
        token = take_token(&text)
    return b" ".join([word.partition(b"|")[0] for word in words] if factored else words)


cdef double total(Span field) except? -1:
    """NaN if it is left out or not finite. Only the features are needed to rank such a line."""
    if is_empty(field):
        return NAN
    try:
        return number(field)
    except ScanError:
        if field.start[:field.end - field.start].lstrip(b"+-").lower() in (b"inf", b"infinity", b"nan"):
            return NAN
        raise


def bare_text(bytes text):
    """A candidate's text without its markup."""
    return without_markup(span_of(text)) if b"|" in text else text


@cython.final
cdef class Scores:
    """Collects the feature fields taken from one block. `layout` has the name id of each dense column."""

    cdef Interner names
    cdef const int32_t[::1] layout
    cdef double[:, ::1] dense
    cdef int32_t[::1] found, sparse_offsets, sparse_names
    cdef double[::1] row, sparse_values
    cdef Py_ssize_t count, n_lines
    cdef int32_t n_declared  # names with lower ids are dense

    def __cinit__(self, Interner names, layout, int32_t n_declared, Py_ssize_t n_lines, Py_ssize_t n_bytes):
        self.names = names
        self.layout = layout
        self.n_declared = n_declared
        self.n_lines = n_lines
        self.dense = None
        self.sparse_offsets = np.zeros(n_lines + 1, np.int32)
        self.found, self.sparse_names = [np.empty(n_bytes // 2 + 1, np.int32) for _ in range(2)]
        self.row, self.sparse_values = [np.empty(n_bytes // 2 + 1) for _ in range(2)]

    cdef bint is_sparse(self, Span name, int32_t name_id, Span rest) noexcept:
        """A name with _ is, unless it is declared to be dense or has several values."""
        if name_id < self.n_declared or not holds(name, c'_'):
            return False
        take_token(&rest)
        cdef Span after = take_token(&rest)
        return is_empty(after) or is_name(after)

    cdef int add(self, Span text) except -1:
        cdef Span token = take_token(&text), name
        cdef int32_t name_id = -1, n_sparse = self.sparse_offsets[self.count]
        cdef Py_ssize_t j, n = 0
        while not is_empty(token):
            if is_name(token):
                name = span(token.start, token.end - 1)
                name_id = self.names.id(name)
                if self.is_sparse(name, name_id, text):
                    token = take_token(&text)
                    if is_empty(token):
                        raise ScanError(f"the sparse feature {shown(name)} has no value; give it one")
                    self.sparse_names[n_sparse] = name_id
                    self.sparse_values[n_sparse] = number(token)
                    n_sparse += 1
                    name_id = -1
            elif name_id < 0:
                raise ScanError(f"the score {shown(token)} has no name; write the list with -labeled-n-best-list true")
            else:
                self.found[n] = name_id
                self.row[n] = number(token)
                n += 1
            token = take_token(&text)
        if self.layout is None:
            self.layout = np.array(self.found[:n])
        if self.dense is None:
            self.dense = np.empty((self.n_lines, self.layout.shape[0]))
        for j in range(min(n, self.layout.shape[0])):
            if self.found[j] != self.layout[j]:
                break
            self.dense[self.count, j] = self.row[j]
        else:
            if n == self.layout.shape[0]:
                self.count += 1
                self.sparse_offsets[self.count] = n_sparse
                return 0
        raise ScanError("the dense features differ from the first line's in name, order or number; "
                        "give every line the same ones")

    def columns(self):
        cdef Py_ssize_t n = self.sparse_offsets[self.count]
        return {
            "layout": np.asarray(self.layout), "dense": np.asarray(self.dense[:self.count]),
            "sparse_offsets": np.array(self.sparse_offsets[:self.count + 1]),
            "sparse_names": np.array(self.sparse_names[:n]), "sparse_values": np.array(self.sparse_values[:n]),
        }


def scan_nbest(bytes block, Interner symbols, Interner names, layout, int32_t n_declared, bint want_trees,
               bint want_links):
    """Dictionaries of columns for the lines, text, scores, trees and links of a block that is not blank.

    `layout` is that of the list's earlier blocks, or None. The first `n_declared` names are dense. A line's `spans`
    are the byte offsets of its start, its text's start and end, its features' end, its total's end and its own end.
    """
    cdef Span rest = span_of(block), line, tree, pairs
    cdef const char *base = rest.start
    cdef Span fields[MOST_FIELDS]
    cdef Py_ssize_t most = count_lines(block) + 1, size = len(block), n = 0, line_number = -1
    cdef int j, n_fields
    cdef Words words = Words(symbols, most, size)
    cdef Scores scores = Scores(names, layout, n_declared, most, size)
    cdef NestedTrees trees = NestedTrees(symbols, most, size if want_trees else 0)
    cdef LinkPairs links = LinkPairs(most, size if want_links else 0)
    cdef int32_t[::1] ids = np.empty(most, np.int32), numbers = np.empty(most, np.int32)
    cdef Py_ssize_t[:, ::1] spans = np.empty((most, 6), np.intp)
    cdef double[::1] totals = np.empty(most)
    cdef bytes bare
    cdef uint8_t[::1] has_tree, has_links, has_start
    has_tree, has_links, has_start = [np.zeros(most, np.uint8) for _ in range(3)]
    try:
        while not is_empty(rest):
            line = trim(take_until(&rest, c'\n'))
            line_number += 1
            if is_empty(line):
                continue
            n_fields = split(line, fields)
            if n_fields < 4:
                raise ScanError(f"found {n_fields} of the 4 fields of an n-best line; "
                                "write `id ||| text ||| features ||| total`")
            ids[n] = natural(fields[0])
            numbers[n] = line_number
            if ids[n] < 0:
                raise ScanError(f"the sentence id {shown(fields[0])} is not a number; count sentences from 0")
            if holds(fields[1], c'|'):
                bare = without_markup(fields[1])
                words.add(span_of(bare))
            else:
                words.add(fields[1])
            scores.add(fields[2])
            totals[n] = total(fields[3])
            tree = pairs = span(NULL, NULL)
            for j in range(4, n_fields):
                if not is_empty(fields[j]) and fields[j].start[0] == c'[':
                    tree = fields[j]
                    has_tree[n] = True
                elif not has_links[n] and not holds(fields[j], c'='):  # a segmentation has =
                    pairs = fields[j]
                    has_links[n] = True
            if want_trees:
                trees.add_brackets(tree)
                has_start[n] = trees.has_start
            if want_links:
                links.add(pairs)
            spans[n, 0] = line.start - base
            spans[n, 1] = fields[1].start - base
            spans[n, 2] = fields[1].end - base
            spans[n, 3] = fields[2].end - base
            spans[n, 4] = fields[3].end - base
            spans[n, 5] = line.end - base
            n += 1
    except ScanError as error:
        error.line = line_number
        raise
    lines = {
        "ids": np.asarray(ids[:n]), "numbers": np.asarray(numbers[:n]), "spans": np.asarray(spans[:n]),
        "has_tree": np.array(has_tree[:n], bool), "has_links": np.array(has_links[:n], bool),
        "has_start": np.array(has_start[:n], bool), "totals": np.asarray(totals[:n]),
    }
    return lines, words.columns(), scores.columns(), trees.columns(), links.columns()

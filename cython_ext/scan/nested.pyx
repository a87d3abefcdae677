"""Moses's nested trees, as brackets or XML, to dependency columns."""
cimport cython
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, strlen

from cython_ext.scan.tokens cimport (
    MOST_NODES, check_length, count_lines, is_empty, is_space, same, shown, span, span_of, spells, take_until, trim)

import numpy as np

from cython_ext.scan.tokens import ScanError

NO_PRETERMINAL = "has no tag node of its own; write each word as [TAG word], without --no_preterminals"


cdef inline bint starts(Span text, const char *prefix) noexcept nogil:
    return <size_t>(text.end - text.start) >= strlen(prefix) and not memcmp(text.start, prefix, strlen(prefix))


cdef inline bint is_glue(Span label) noexcept nogil:
    """Q, QQ and so on: Moses adds letters until the label is one that the grammar lacks."""
    while label.start < label.end and label.start[0] == c'Q':
        label.start += 1
    return is_empty(label)


cdef inline Span bracket_token(Span text) noexcept nogil:
    while text.start < text.end and is_space(text.start[0]):
        text.start += 1
    cdef const char *end = text.start
    while end < text.end and not (is_space(end[0]) or end[0] == c'[' or end[0] == c']'):
        end += 1
    return span(text.start, end)


@cython.final
cdef class NestedTrees:
    """Collects the trees taken from one block."""

    def __cinit__(self, Interner interner, Py_ssize_t n_lines, Py_ssize_t n_bytes):
        cdef Py_ssize_t most = n_bytes // 3 + 1  # a node takes three bytes or more
        self.interner = interner
        self.current = -1
        self.offsets, self.group_offsets = [np.zeros(n_lines + 1, np.int32) for _ in range(2)]
        self.words, self.tags, self.labels, self.heads, self.groups, self.group_labels, self.group_parents = [
            np.empty(most, np.int32) for _ in range(7)]

    def __dealloc__(self):
        free(self.nodes)

    cdef int open(self, Span label) except -1 nogil:
        cdef void *larger
        if is_empty(label):
            raise ScanError("a node has no label; give each node one")
        if self.current >= 0:
            if self.nodes[self.current].word >= 0:
                raise ScanError(f"a word under {shown(self.nodes[self.current].label)} {NO_PRETERMINAL}")
            self.nodes[self.current].children += 1
        elif self.n_nodes:
            raise ScanError("a second tree starts on this line; write one tree per line")
        if self.n_nodes == MOST_NODES:
            raise ScanError(f"this tree has over {MOST_NODES} nodes; split the text into sentences")
        if self.n_nodes == self.capacity:
            larger = realloc(self.nodes, (2 * self.capacity + 64) * sizeof(Node))
            if larger == NULL:
                raise MemoryError
            self.nodes = <Node *>larger
            self.capacity = 2 * self.capacity + 64
        cdef Node *node = &self.nodes[self.n_nodes]
        node.label = label
        node.parent = self.current
        node.children = 0
        node.real = False
        node.word = node.up = node.head = node.governor = node.group = -1
        self.current = self.n_nodes
        self.n_nodes += 1
        return 0

    cdef int word(self, Span token) except -1 nogil:
        if self.current < 0:
            raise ScanError(f"{shown(token)} stands outside the tree; write one whole tree per line")
        cdef Node *node = &self.nodes[self.current]
        if node.children:
            raise ScanError(f"the word {shown(token)} {NO_PRETERMINAL}")
        node.children = 1
        node.word = self.interner.id(token)
        return 0

    cdef int close(self) except -1 nogil:
        if self.current < 0:
            raise ScanError("more nodes are closed than opened; balance the tree, and escape brackets in words")
        if self.nodes[self.current].children == 0:
            raise ScanError(f"the node {shown(self.nodes[self.current].label)} is empty; "
                            "give whole trees, not rule fragments")
        self.current = self.nodes[self.current].parent
        return 0

    cdef int finish(self) except -1 nogil:
        """Turns the line's nodes, which are in top-down order, into one more tree of the columns."""
        if self.current >= 0:
            raise ScanError(f"the node {shown(self.nodes[self.current].label)} is never closed; "
                            "write one whole tree per line")
        cdef int32_t i, at, n_words = 0, n_groups = 0, above
        cdef int32_t first = self.offsets[self.count], first_group = self.group_offsets[self.count]
        cdef bint glued = self.n_nodes > 0 and is_glue(self.nodes[0].label)
        cdef Node *node
        self.has_start = False
        for i in range(self.n_nodes):
            node = &self.nodes[i]
            if node.parent >= 0:
                node.up = node.parent if self.nodes[node.parent].real else self.nodes[node.parent].up
            if node.word < 0:
                if node.label.start[0] == c'^' and node.label.end - node.label.start > 1:
                    node.real = node.up < 0  # a virtual root stands for the node that it is part of
                    node.label.start += 1
                else:
                    node.real = not (glued and node.up < 0 and same(node.label, self.nodes[0].label))
            elif spells(node.label, b"SSTART"):
                self.has_start = True
            elif not spells(node.label, b"SEND"):
                node.head = n_words
                at = first + n_words
                n_words += 1
                if node.up >= 0 and self.nodes[node.up].head < 0:
                    self.nodes[node.up].head = node.head
                self.words[at] = node.word
                self.tags[at] = self.interner.id(node.label)
                # Right for a bare or a later preterminal; a head word's node overwrites them below.
                self.labels[at] = 0
                self.groups[at] = -1
                self.heads[at] = self.nodes[node.up].head if node.up >= 0 else -1
        for i in range(self.n_nodes):
            node = &self.nodes[i]
            if not node.real:
                continue
            above = -1
            if node.up >= 0:
                above = self.nodes[node.up].group
                node.governor = self.nodes[node.up].head if above < 0 else self.nodes[node.up].governor
            if node.head >= 0:
                at = first + node.head
                self.labels[at] = self.interner.id(node.label)
                self.heads[at] = node.governor
                self.groups[at] = above
            else:
                node.group = n_groups
                at = first_group + n_groups
                n_groups += 1
                self.group_labels[at] = self.interner.id(node.label)
                self.group_parents[at] = above
        check_length(n_words, 0)
        self.count += 1
        self.offsets[self.count] = first + n_words
        self.group_offsets[self.count] = first_group + n_groups
        self.n_nodes = 0
        return 0

    cdef int add_brackets(self, Span text) except -1 nogil:
        cdef Span token
        while text.start < text.end:
            if is_space(text.start[0]):
                text.start += 1
            elif text.start[0] == c']':
                self.close()
                text.start += 1
            elif text.start[0] == c'[':
                token = bracket_token(span(text.start + 1, text.end))
                self.open(token)
                text.start = token.end
            else:
                token = bracket_token(text)
                self.word(token)
                text.start = token.end
        return self.finish()

    cdef int add_xml(self, Span text) except -1 nogil:
        cdef Span word, tag, name, value, label
        text = trim(text)
        while not is_empty(text):
            word = trim(take_until(&text, c'<'))
            if not is_empty(word):
                self.word(word)
            if starts(text, b"/tree>"):
                self.close()
                text.start += 6
            elif starts(text, b"tree "):
                tag = text
                text.start += 5
                label = span(NULL, NULL)
                while not starts(trim(text), b">"):
                    name = trim(take_until(&text, c'='))
                    text = trim(text)
                    if not (starts(text, b'"') or starts(text, b"'")):
                        raise ScanError(f'the tag {shown(tag)} is malformed; write <tree label="...">')
                    text.start += 1
                    value = take_until(&text, (text.start - 1)[0])
                    if spells(name, b"label"):
                        label = value
                take_until(&text, c'>')
                self.open(label)
            elif not is_empty(text):
                raise ScanError(f"{shown(span(text.start - 1, text.end))} is not a <tree> tag; "
                                "escape < in words as &lt;")
        return self.finish()

    def columns(self):
        cdef Py_ssize_t n = self.offsets[self.count], n_groups = self.group_offsets[self.count]
        return {
            "offsets": np.array(self.offsets[:self.count + 1]),
            "words": np.array(self.words[:n]),
            "tags": np.array(self.tags[:n]),
            "labels": np.array(self.labels[:n]),
            "heads": np.array(self.heads[:n]),
            "groups": np.array(self.groups[:n]),
            "group_offsets": np.array(self.group_offsets[:self.count + 1]),
            "group_labels": np.array(self.group_labels[:n_groups]),
            "group_parents": np.array(self.group_parents[:n_groups]),
        }


def scan_nested(bytes block, Interner interner, bint xml):
    """The columns of a tree per line. An empty line is a tree with no words."""
    cdef Span rest = span_of(block)
    cdef NestedTrees trees = NestedTrees(interner, count_lines(block) + 1, len(block))
    try:
        with nogil:
            while not is_empty(rest):
                if xml:
                    trees.add_xml(take_until(&rest, c'\n'))
                else:
                    trees.add_brackets(take_until(&rest, c'\n'))
    except ScanError as error:
        error.line = trees.count
        raise
    return trees.columns()

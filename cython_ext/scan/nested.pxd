from libc.stdint cimport int32_t

from cython_ext.scan.tokens cimport Interner, Span


cdef struct Node:
    Span label
    int32_t parent
    int32_t word      # a preterminal's word id, else -1
    int32_t children
    bint real         # stands for a word or a group: not a preterminal, glue or virtual
    int32_t up        # the nearest real ancestor, or -1
    int32_t head      # the index of a preterminal's word or of a real node's head word, or -1
    int32_t governor  # the head word of the nearest headed ancestor, or -1
    int32_t group     # a headless node's index among the groups, else -1


cdef class NestedTrees:
    cdef Interner interner
    cdef Node *nodes
    cdef Py_ssize_t capacity, count
    cdef int32_t n_nodes, current
    cdef bint has_start
    cdef int32_t[::1] offsets, words, tags, labels, heads, groups, group_offsets, group_labels, group_parents
    cdef int open(self, Span label) except -1 nogil
    cdef int word(self, Span token) except -1 nogil
    cdef int close(self) except -1 nogil
    cdef int finish(self) except -1 nogil
    cdef int add_brackets(self, Span text) except -1 nogil
    cdef int add_xml(self, Span text) except -1 nogil

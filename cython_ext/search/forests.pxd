from libc.stdint cimport int32_t
from libcpp.vector cimport vector

cdef enum:
    NO_HEAD = -1
    OWN_WORD = -1


cdef struct Node:  # a word of a forest
    int32_t item   # any id
    int32_t head
    int32_t depth  # 0 for a root


cdef struct Forest:
    const Node *nodes
    int32_t size


cdef struct Rule:
    const int32_t *items  # SLOT_ITEM for a slot
    const int32_t *heads
    int32_t size


cdef struct Part:  # what one symbol of a rule becomes
    int32_t start
    int32_t end
    int32_t first_root
    int32_t last_root


cdef class SlotFiller:
    cdef vector[Node] nodes
    cdef vector[int32_t] child_depths  # each node's depth in its child; OWN_WORD for the rule's words
    cdef vector[Part] parts

    cdef int fill(self, Rule rule, const Forest *children) except -1 nogil
    cdef int append(self, Forest forest, bint is_child) except -1 nogil

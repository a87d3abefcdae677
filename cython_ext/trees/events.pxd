from libc.stdint cimport int32_t

from cython_ext.containers.memo cimport Events
from cython_ext.containers.pools cimport Pool

cdef enum:
    TOP = -1  # the parent of a root

cdef enum:  # the parts of a model
    WORD_MODEL, LABEL_MODEL, MAX_PARTS


cdef struct Tree:  # one sentence, as in `featurefn.trees.Trees`
    int32_t first_owner  # the number of its first word
    int32_t n_words
    const int32_t *heads
    const int32_t *labels   # symbols
    const int32_t *inputs   # each word's id in a context
    const int32_t *targets  # each word's id where it is predicted
    int32_t n_groups
    const int32_t *groups   # not read if there are none
    const int32_t *group_labels
    const int32_t *group_parents
    const int32_t *label_inputs  # by symbol
    const int32_t *label_targets


cdef struct Item:  # a node or a marker, as a model sees it
    int32_t word
    int32_t label
    int32_t label_target
    int32_t word_target  # -1: no word event
    int32_t owner        # the word that its events count under


cdef struct Node:
    Item item
    int32_t parent
    int32_t first  # of its entries, or -1
    int32_t last


cdef struct Entry:
    int32_t node  # -1 for a marker
    int32_t next


cdef class Extractor:
    cdef Events events[<int>MAX_PARTS]
    cdef readonly int n_parts
    cdef int32_t no_word, no_label
    cdef bint sees_groups
    cdef Pool node_pool, entry_pool, scratch
    cdef Node *nodes
    cdef Entry *entries
    cdef int32_t n_nodes, n_entries

    cdef void append(self, int32_t parent, int32_t node) noexcept nogil
    cdef int read(self, const Tree *tree) except -1 nogil
    cdef int add_root(self, int32_t node) except -1 nogil
    cdef int add_dependents(self, int32_t node) except -1 nogil
    cdef int add_tree(self, const Tree *tree) except -1 nogil

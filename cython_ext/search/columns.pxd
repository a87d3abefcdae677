from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool, count, push


cdef struct Word:
    int32_t word
    int32_t tag
    int32_t label
    int32_t head


cdef class TreeColumns:
    cdef Pool offsets, words, tags, labels, heads
    cdef Pool link_offsets, link_sources, link_targets
    cdef int32_t size  # words of the tree that is being written

    cdef object arrays(self)


cdef inline int add_word(TreeColumns columns, Word word) except -1 nogil:
    push(&columns.words, word.word)
    push(&columns.tags, word.tag)
    push(&columns.labels, word.label)
    push(&columns.heads, word.head)
    columns.size += 1
    return 0


cdef inline int add_link(TreeColumns columns, int32_t source) except -1 nogil:
    """From a source word to the word just added."""
    push(&columns.link_sources, source)
    return push(&columns.link_targets, columns.size - 1)


cdef inline int end_tree(TreeColumns columns) except -1 nogil:
    if columns.words.used >> 32 or columns.link_sources.used >> 32:  # offsets are int32
        raise MemoryError
    columns.size = 0
    push(&columns.offsets, count(&columns.words))
    return push(&columns.link_offsets, count(&columns.link_sources))

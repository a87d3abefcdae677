from libc.stdint cimport int32_t

from cython_ext.containers.pools cimport Pool, claim, count, push
from cython_ext.rules.limits cimport MAX_SOURCE


cdef struct Word:
    int32_t word
    int32_t tag
    int32_t label
    int32_t head


cdef struct Writer:  # of one tree: where its next word and its next link go
    int32_t *words
    int32_t *tags
    int32_t *labels
    int32_t *heads
    int32_t *link_sources
    int32_t *link_targets
    int32_t n_words
    int32_t n_links


cdef class TreeColumns:
    cdef Pool offsets, words, tags, labels, heads
    cdef Pool link_offsets, link_sources, link_targets

    cdef object arrays(self)


cdef inline int32_t *more(Pool *pool, Py_ssize_t n) except NULL nogil:
    return <int32_t *>claim(pool, n * sizeof(int32_t))


cdef inline int start_tree(TreeColumns columns, Writer *writer, Py_ssize_t n_words) except -1 nogil:
    """Makes room for exactly so many words, each with a link to up to every symbol of a source side."""
    writer.words = more(&columns.words, n_words)
    writer.tags = more(&columns.tags, n_words)
    writer.labels = more(&columns.labels, n_words)
    writer.heads = more(&columns.heads, n_words)
    writer.link_sources = more(&columns.link_sources, n_words * MAX_SOURCE)
    writer.link_targets = more(&columns.link_targets, n_words * MAX_SOURCE)
    writer.n_words = 0
    writer.n_links = 0
    return 0


cdef inline void add_word(Writer *writer, Word word) noexcept nogil:
    writer.words[writer.n_words] = word.word
    writer.tags[writer.n_words] = word.tag
    writer.labels[writer.n_words] = word.label
    writer.heads[writer.n_words] = word.head
    writer.n_words += 1


cdef inline void add_link(Writer *writer, int32_t source) noexcept nogil:
    """From a source word to the word just added."""
    writer.link_sources[writer.n_links] = source
    writer.link_targets[writer.n_links] = writer.n_words - 1
    writer.n_links += 1


cdef inline int end_tree(TreeColumns columns, const Writer *writer) except -1 nogil:
    cdef Py_ssize_t unused = (writer.n_words * MAX_SOURCE - writer.n_links) * sizeof(int32_t)
    columns.link_sources.used -= unused
    columns.link_targets.used -= unused
    if columns.words.used >> 32 or columns.link_sources.used >> 32:  # offsets are int32
        raise MemoryError
    push(&columns.offsets, count(&columns.words))
    return push(&columns.link_offsets, count(&columns.link_sources))

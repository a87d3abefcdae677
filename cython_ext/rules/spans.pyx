"""The source spans that rules and hypotheses may cover.

A *family* is a head and the subtrees of its dependents, in the order of the sentence. The subtrees of a sentence's
roots are a family too, which has no head. A span is a run of neighbours in a family, or any few adjacent words.
"""
from libc.stdlib cimport calloc, free

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport claim, drain, release

import numpy as np

cdef enum:
    LONGEST_RUN = 6  # members. Longer runs grow from the head, first leftwards, which keeps spans linear in number


cdef struct Member:  # of a family
    int32_t word
    int32_t head  # of the family; -1 for that of the roots
    int32_t start
    int32_t end
    bint is_first
    Member *next


cdef struct Word:
    Member alone    # in its own family
    Member subtree  # in its head's family
    Member *last    # of its own family so far, while that is being linked


cdef struct Sentence:
    const int32_t *heads
    Word *words
    int32_t n_words
    int32_t short_spans
    Pool *spans
    int32_t reached  # the end of the longest span so far, of those with the current start


cdef inline void append(Member **last, Member *member) noexcept nogil:
    member.is_first = last[0] == NULL
    if last[0] != NULL:
        last[0].next = member
    last[0] = member


cdef void link_families(const int32_t *heads, Word *words, int32_t n_words) noexcept nogil:
    cdef Member *last_root = NULL
    cdef int32_t word, head
    for word in range(n_words):
        head = heads[word]
        words[word].alone = Member(word, word, word, word + 1, False, NULL)
        words[word].subtree = Member(word, head, -1, -1, False, NULL)
        append(&words[word].last, &words[word].alone)
        append(&words[head].last if head >= 0 else &last_root, &words[word].subtree)


cdef void measure_subtrees(const int32_t *heads, Word *words, int32_t n_words) noexcept nogil:
    """A subtree starts at the first word that is below its root, and ends after the last."""
    cdef int32_t word, above
    for word in range(n_words):
        above = word
        while above >= 0 and words[above].subtree.start < 0:
            words[above].subtree.start = word
            above = heads[above]
    for word in reversed(range(n_words)):
        above = word
        while above >= 0 and words[above].subtree.end < 0:
            words[above].subtree.end = word + 1
            above = heads[above]


cdef int32_t only_root(const int32_t *heads, int32_t start, int32_t end) noexcept nogil:
    cdef int32_t word
    cdef int32_t root = -1
    for word in range(start, end):
        if not start <= heads[word] < end:
            if root >= 0:
                return -1
            root = word
    return root


cdef int add_crossing_spans(Sentence *sentence, int32_t start, int32_t longest_end) except -1 nogil:
    """Adds the short spans that end after `sentence.reached`, and no later than `longest_end`."""
    cdef int32_t end, root
    for end in range(sentence.reached + 1, min(longest_end, start + sentence.short_spans) + 1):
        root = only_root(sentence.heads, start, end)
        (<Span *>claim(sentence.spans, sizeof(Span)))[0] = Span(start, end, root, False, True)
    return 0


cdef int add_run(Sentence *sentence, const Member *first, const Member *last) except -1 nogil:
    cdef Span span = Span(first.start, last.end, -1, False, False)
    cdef const Member *subtree
    if span.end <= sentence.reached:  # a subtree is a run in two families
        return 0
    if first.word <= first.head <= last.word:
        span.root = first.head
    elif first == last:
        span.root = first.word
    if span.root >= 0:
        subtree = &sentence.words[span.root].subtree
        span.is_subtree = subtree.start == span.start and subtree.end == span.end
    add_crossing_spans(sentence, span.start, span.end - 1)
    (<Span *>claim(sentence.spans, sizeof(Span)))[0] = span
    sentence.reached = span.end
    return 0


cdef int add_runs_from(Sentence *sentence, const Member *first) except -1 nogil:
    """Adds the runs that begin with this member, shortest first."""
    cdef const Member *last = first
    for _ in range(LONGEST_RUN):
        add_run(sentence, first, last)
        last = last.next
        if last == NULL:
            return 0
    if last.word <= first.head:
        last = &sentence.words[first.head].alone
        add_run(sentence, first, last)
        last = last.next
    while first.is_first and last != NULL:
        add_run(sentence, first, last)
        last = last.next
    return 0


cdef int add_spans(const int32_t *heads, int32_t n_words, int32_t short_spans, Pool *spans) except -1 nogil:
    """Appends the spans of one projective sentence to `spans`, by start and then by end.

    They are the runs in its families, and every other span of up to `short_spans` words. A root's head is -1.
    """
    cdef Word *words = <Word *>calloc(n_words + 1, sizeof(Word))
    cdef Sentence sentence = Sentence(heads, words, n_words, min(short_spans, n_words), spans, 0)
    cdef int32_t start, above
    if words == NULL:
        raise MemoryError
    try:
        link_families(heads, words, n_words)
        measure_subtrees(heads, words, n_words)
        for start in range(n_words):
            sentence.reached = start
            add_runs_from(&sentence, &words[start].alone)
            above = start
            while above >= 0 and words[above].subtree.start == start:
                add_runs_from(&sentence, &words[above].subtree)
                above = heads[above]
            add_crossing_spans(&sentence, start, n_words)
    finally:
        free(words)
    return 0


def find_spans(const int32_t[::1] heads, int32_t short_spans):
    """The spans of one projective sentence, as rows of the fields of `Span`."""
    cdef Pool spans = Pool(NULL, 0, 0)
    cdef int32_t head
    for head in heads:
        require(-1 <= head < heads.shape[0], "a head is outside its sentence")
    try:
        with nogil:
            add_spans(&heads[0], heads.shape[0], short_spans, &spans)
        return drain(&spans, np).reshape(-1, sizeof(Span) // sizeof(int32_t))
    finally:
        release(&spans)

"""The target side of an occurrence, as a forest. Its nodes are the words outside the holes, and the slots."""
from libc.stdint cimport int32_t, uint8_t

from cython_ext.containers.keys cimport prefetch
from cython_ext.rules.corpus cimport FIRM, GIVEN, N_ALIGNMENTS, Corpus, Link, Word
from cython_ext.rules.limits cimport MAX_SLOTS, MAX_TARGET, SLOT
from cython_ext.rules.occurrences cimport Occurrence, Phrase, has_slot, source_symbol


cdef struct Gap:  # where a hole makes the nodes skip words
    int32_t index     # of its slot, or else of the node after it
    int32_t n_hidden  # words that have no node
    const Phrase *hole


cdef struct Layout:
    int32_t low
    int32_t length
    Gap[MAX_SLOTS] gaps  # in target order


cdef struct Node:
    int32_t word  # or SLOT
    int32_t tag
    int32_t label
    int32_t head  # a node, or -1
    uint8_t[N_ALIGNMENTS] links  # a bit for each source symbol


cdef struct Forest:
    int32_t length
    bint is_loose  # it is no subtree or run of siblings
    Node[MAX_TARGET] nodes


cdef inline Layout layout_of(const Occurrence *rule) noexcept nogil:
    cdef bint is_swapped = rule.holes[1].extent.low < rule.holes[0].extent.low
    cdef const Phrase *hole
    cdef Layout layout
    cdef int32_t n_hidden = 0
    cdef int i
    for i in range(MAX_SLOTS):
        hole = &rule.holes[i ^ is_swapped]
        layout.gaps[i] = Gap(
            index=hole.extent.low - rule.extent.low - n_hidden,
            n_hidden=hole.extent.high - hole.extent.low - has_slot(hole),
            hole=hole,
        )
        n_hidden += layout.gaps[i].n_hidden
    layout.low = rule.extent.low
    layout.length = rule.extent.high - rule.extent.low - n_hidden
    return layout


cdef inline int32_t word_of(const Layout *layout, int32_t node) noexcept nogil:
    """For a slot, the last word of its hole."""
    cdef int32_t word = layout.low + node
    cdef int i
    for i in range(MAX_SLOTS):
        word += (node >= layout.gaps[i].index) * layout.gaps[i].n_hidden
    return word


cdef inline int32_t node_of(const Layout *layout, int32_t word) noexcept nogil:
    """The word's own, or the slot that stands for it."""
    cdef int32_t node = word - layout.low
    cdef int i
    for i in range(MAX_SLOTS):
        node -= max(min(node - layout.gaps[i].index, layout.gaps[i].n_hidden), 0)
    return node


cdef inline void prefetch_target(Corpus corpus, const Occurrence *rule) noexcept nogil:
    """Its words lie at the edges of its extent and of its holes."""
    cdef const Word *words = &corpus.target[rule.target_row]
    cdef int i
    prefetch(words + rule.extent.low - 1)
    prefetch(words + rule.extent.low + 2)
    prefetch(words + rule.extent.high)
    for i in range(MAX_SLOTS):
        prefetch(words + rule.holes[i].extent.high - 1)
        prefetch(words + rule.holes[i].top)


cdef inline void add_link(const Occurrence *rule, Link link, Node *node) noexcept nogil:
    cdef bint is_inside = (rule.extent.start <= link.source) & (link.source < rule.extent.end)
    cdef int alignments = link.alignments * is_inside
    cdef int symbol = source_symbol(rule, link.source) & 7  # any, if the link is not the rule's
    cdef int alignment
    for alignment in range(N_ALIGNMENTS):
        node.links[alignment] |= (alignments >> alignment & 1) << symbol


cdef inline void set_links(Corpus corpus, const Occurrence *rule, int32_t row, Node *node) noexcept nogil:
    cdef int32_t index
    node.links[GIVEN] = 0
    node.links[FIRM] = 0
    add_link(rule, corpus.target[row].link, node)
    if corpus.target[row].has_more_links:
        for index in range(corpus.first_link[row] + 1, corpus.first_link[row + 1]):
            add_link(rule, corpus.links[index], node)


cdef inline void build_forest(Corpus corpus, const Occurrence *rule, Forest *forest) noexcept nogil:
    """Its links are valid only under the rule's alignments."""
    cdef Layout layout = layout_of(rule)
    cdef int32_t[MAX_TARGET] positions  # of the nodes' words; a slot's is the top of its hole
    cdef const Word *word
    cdef const Gap *gap
    cdef Node *node
    cdef int32_t index, i
    cdef int32_t head_of_roots = -2  # none seen yet
    cdef bint is_loose = False
    for index in range(MAX_TARGET):
        positions[index] = word_of(&layout, index)
    for i in range(MAX_SLOTS):
        if has_slot(layout.gaps[i].hole):
            positions[layout.gaps[i].index] = layout.gaps[i].hole.top
    for index in range(layout.length):
        word = &corpus.target[rule.target_row + positions[index]]
        node = &forest.nodes[index]
        node.word = word.word
        node.tag = word.tag
        node.label = word.label
        set_links(corpus, rule, rule.target_row + positions[index], node)
        if rule.extent.low <= word.head < rule.extent.high:
            node.head = node_of(&layout, word.head)
            is_loose |= positions[node.head] != word.head  # it hangs from inside a slot
        else:
            node.head = -1
            is_loose |= (head_of_roots != -2) & (head_of_roots != word.head)  # the roots are not siblings
            head_of_roots = word.head
    for i in range(MAX_SLOTS):
        gap = &layout.gaps[i]
        if has_slot(gap.hole):
            node = &forest.nodes[gap.index]
            node.word = SLOT
            node.links[GIVEN] = node.links[FIRM] = 1 << source_symbol(rule, gap.hole.extent.start)
    forest.length = layout.length
    forest.is_loose = is_loose

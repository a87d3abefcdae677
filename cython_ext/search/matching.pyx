"""Step 1 of a search: which source sides of rules cover which spans of the sentence.

A source side is words and slots. Between them, a match may skip *floating subtrees*, which hang from matched words.
"""
cimport cython
from libc.string cimport memset

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport Pool, release
from cython_ext.rules.limits cimport SLOT
from cython_ext.rules.spans cimport add_spans

MOST_FLOATS = MAX_FLOATS


@cython.final
cdef class Matches:
    """The matches in one projective sentence. `words` are ids of the table's source symbols, and 0 if it lacks them.

    In the trie, node i leads to nodes branches[i] to branches[i + 1], whose symbols rise.
    """

    def __cinit__(self, trie, words, heads, int32_t short_spans, int32_t most_floating):
        cdef int32_t start
        require(0 <= most_floating <= MAX_FLOATS and len(words) == len(heads) > 0, "no such match")
        self.branches, self.branch_symbols, self.rule_offsets = trie
        self.words = words
        self.heads = heads
        self.most_floating = most_floating
        self.side_numbers = Sequences()
        with nogil:
            self.find_spans(short_spans)
            self.span_ending.assign(self.words.shape[0] + 1, -1)
            for start in range(self.words.shape[0]):
                self.match_from(start)

    cdef int find_spans(self, int32_t short_spans) except -1 nogil:
        cdef Pool pool = Pool(NULL, 0, 0)
        cdef size_t span
        try:
            add_spans(&self.heads[0], self.heads.shape[0], short_spans, &pool)
            self.spans.assign(<Span *>pool.data, <Span *>(pool.data + pool.used))
        finally:
            release(&pool)
        for span in range(self.spans.size()):
            if <size_t>self.spans[span].start == self.first_spans.size():  # each word is a span
                self.first_spans.push_back(span)
        self.first_spans.resize(self.heads.shape[0] + 2, self.spans.size())
        return 0

    cdef int match_from(self, int32_t start) except -1 nogil:
        """Finds the matches of all spans that begin at this word."""
        cdef int32_t first = self.first_spans[start]
        cdef int32_t end = self.first_spans[start + 1]
        cdef int32_t span
        cdef Match match
        self.first_span = first
        self.farthest = self.spans[end - 1].end
        self.found.clear()
        self.found.resize(end - first)
        for span in range(first, end):
            self.span_ending[self.spans[span].end] = span
        self.walk(start, 0)
        for span in range(first, end):
            self.add_joins(span)
        if self.found[0].empty():  # the span of the word alone
            self.add(new_match(first), made_up_side(UNKNOWN_WORD, start, 0))
        for span in range(first, end):
            self.span_ending[self.spans[span].end] = -1
            for match in self.found[span - first]:
                self.matches.push_back(match)
        return 0

    cdef inline int32_t follow(self, int32_t node, int32_t symbol) noexcept nogil:
        """The node of the trie that this symbol leads to, or -1."""
        cdef int32_t low = self.branches[node]
        cdef int32_t high = self.branches[node + 1]
        cdef int32_t middle
        while low < high:
            middle = low + (high - low) // 2
            if self.branch_symbols[middle] == symbol:
                return middle
            if self.branch_symbols[middle] < symbol:
                low = middle + 1
            else:
                high = middle
        return -1

    cdef bint anchor(self, int32_t at, bint is_complete) noexcept nogil:
        """Whether each floating subtree hangs from a matched word or, if the match may go on, from one yet to come."""
        cdef int32_t i, symbol, parent
        for i in range(self.match.n_floating):
            parent = self.heads[self.spans[self.match.floating[i]].root]
            for symbol in range(self.side.size):
                if self.side.symbols[symbol] == parent:
                    self.match.anchors[i] = symbol
                    break
            else:
                if is_complete or parent < at:
                    return False
        return True

    cdef int walk(self, int32_t at, int32_t node) except -1 nogil:
        """Extends the current match, which has reached this word and this node of the trie, in every way."""
        cdef int32_t after_word = -1
        cdef int32_t after_slot = -1
        cdef int32_t number
        cdef const Span *span
        if at > self.farthest or not self.anchor(at, False):
            return 0
        cdef bint has_rules = self.rule_offsets[node] < self.rule_offsets[node + 1]
        cdef bint is_one_slot = self.side.size == self.match.n_slots == 1
        if self.span_ending[at] >= 0 and has_rules and not is_one_slot and self.anchor(at, True):
            self.match.span = self.span_ending[at]
            self.side.node = node
            self.add(self.match, self.side)
        if at == self.farthest:
            return 0
        if self.side.size < MAX_SOURCE and self.words[at] != SLOT:
            after_word = self.follow(node, self.words[at])
        if self.side.size < MAX_SOURCE and self.match.n_slots < MAX_SLOTS:
            after_slot = self.follow(node, SLOT)
        if after_word >= 0:
            self.walk_past(at, at + 1, after_word)
        for number in range(self.first_spans[at], self.first_spans[at + 1]):
            span = &self.spans[number]
            if after_slot >= 0:
                self.match.slots[self.match.n_slots] = number
                self.match.n_slots += 1
                self.walk_past(-self.match.n_slots, span.end, after_slot)
                self.match.n_slots -= 1
            if span.is_subtree and self.heads[span.root] >= 0 and self.match.n_floating < self.most_floating:
                self.match.floating[self.match.n_floating] = number
                self.match.n_floating += 1
                self.walk(span.end, node)
                self.match.n_floating -= 1
        return 0

    cdef inline int walk_past(self, int32_t symbol, int32_t end, int32_t node) except -1 nogil:
        self.side.symbols[self.side.size] = symbol
        self.side.size += 1
        self.walk(end, node)
        self.side.size -= 1
        self.side.symbols[self.side.size] = 0
        return 0

    cdef int add_joins(self, int32_t left) except -1 nogil:
        """Two neighbouring spans that make up a third can always be joined, with no rule of the table."""
        cdef int32_t middle = self.spans[left].end
        cdef int32_t right, whole, root, kind
        cdef Match match
        for right in range(self.first_spans[middle], self.first_spans[middle + 1]):
            whole = self.span_ending[self.spans[right].end]
            if whole < 0:
                continue
            root = self.spans[whole].root
            kind = JOINED_SIBLINGS if root < 0 else LEFT_HEADS if root < middle else RIGHT_HEADS
            match = new_match(whole)
            match.n_slots = 2
            match.slots[0] = left
            match.slots[1] = right
            self.add(match, made_up_side(kind, -1, -2))
        return 0

    cdef int add(self, Match match, SourceSide side) except -1 nogil:
        match.source_side = self.side_numbers.number(<int32_t *>&side, sizeof(SourceSide) // sizeof(int32_t))
        if <size_t>match.source_side == self.source_sides.size():
            self.source_sides.push_back(side)
        self.found[match.span - self.first_span].push_back(match)
        return 0


cdef inline Match new_match(int32_t span) noexcept nogil:
    cdef Match match
    memset(&match, 0, sizeof(Match))
    match.span = span
    return match


cdef inline SourceSide made_up_side(int32_t kind, int32_t first, int32_t second) noexcept nogil:
    """One that is not from the table: an unknown word, or the two slots of a join."""
    cdef SourceSide side
    memset(&side, 0, sizeof(SourceSide))
    side.kind = kind
    side.size = 1 if kind == UNKNOWN_WORD else 2
    side.symbols[0] = first
    side.symbols[1] = second
    return side

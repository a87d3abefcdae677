"""Step 2 of a search: the target sides of the source sides that matched, of which the table limit keeps the best."""
cimport cython
from libc.math cimport isfinite

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport Pool, push, release
from cython_ext.rules.limits cimport MAX_TARGET, SLOT
from cython_ext.search.matching cimport FROM_TABLE, LEFT_HEADS, RIGHT_HEADS, UNKNOWN_WORD
from cython_ext.search.ranking cimport Ranked, keep_best, ranked

cdef enum:  # links of the slots of a join
    LEFT_SPAN = 1
    RIGHT_SPAN = 2


@cython.final
cdef class TargetSides:
    """Reads the sides from a `RuleTable`, which is too large to check when it is opened, and so raises ValueError
    for a damaged rule.

    `passed_words` has the symbol that each source word becomes if no rule translates it. The scores that `weights`
    weigh are first the table's, and then those of `columns`.
    """

    def __cinit__(self, Matches matches not None, table, passed_words, weights, ScoreColumns columns, bint invert):
        cdef size_t source_side
        self.matches = matches
        self.fetch_rules(table.arrays.rows)
        self.n_symbols = len(table.symbols)
        self.unknown_tag = table.settings["unknown"]["tags"]
        self.unknown_label = table.settings["unknown"]["labels"]
        self.passed_words = passed_words
        self.weights = weights
        self.columns = columns
        self.invert = invert
        require(len(passed_words) == matches.words.shape[0], "shapes differ")
        require(max(self.scores.shape[1] - 1, *dict(columns).values()) < len(weights), "each score needs a weight")
        with nogil:
            for source_side in range(matches.source_sides.size()):
                self.first_sides.push_back(self.sides.size())
                self.add_sides(source_side)
            self.first_sides.push_back(self.sides.size())

    cdef int fetch_rules(self, stored) except -1:
        """Has the rules that matched read from the table's file. No other row of its arrays may be used."""
        cdef Pool pool = Pool(NULL, 0, 0)
        cdef SourceSide source
        cdef int32_t rule, start, end, row
        cdef const int32_t[::1] rules
        cdef Py_ssize_t n_rows = len(stored["words"])
        try:
            for source in self.matches.source_sides:
                if source.kind == FROM_TABLE:
                    end = self.matches.rule_offsets[source.node + 1]
                    for rule in range(self.matches.rule_offsets[source.node], end):
                        push(&pool, rule)
            rule_array = hand_over(&pool)
            rules = rule_array
            self.scores = stored["scores"].holding(rule_array)
            stored["offsets"].holding(rule_array + 1)
            self.offsets = stored["offsets"].holding(rule_array)
            for rule in rules:
                start = self.offsets[rule]
                end = self.offsets[rule + 1]
                if not (0 <= start < end <= n_rows and end - start <= MAX_TARGET):
                    raise ValueError("a rule has too many words, or none")
                for row in range(start, end):
                    push(&pool, row)
            rows = hand_over(&pool)
        finally:
            release(&pool)
        self.words = stored["words"].holding(rows)
        self.tags = stored["tags"].holding(rows)
        self.labels = stored["labels"].holding(rows)
        self.heads = stored["heads"].holding(rows)
        self.links = stored["aligned"].holding(rows)
        return 0

    cdef int add_sides(self, int32_t number) except -1 nogil:
        cdef const SourceSide *source = &self.matches.source_sides[number]
        cdef int32_t rule
        if source.kind == FROM_TABLE:
            for rule in range(self.matches.rule_offsets[source.node], self.matches.rule_offsets[source.node + 1]):
                self.read_rule(rule, source)
                self.add_side(number, rule, False)
        elif source.kind == UNKNOWN_WORD:
            self.add_symbol(self.passed_words[source.symbols[0]], -1, 1)
            self.add_side(number, -1, False)
        else:
            self.add_symbol(SLOT, 1 if source.kind == RIGHT_HEADS else -1, LEFT_SPAN)
            self.add_symbol(SLOT, 0 if source.kind == LEFT_HEADS else -1, RIGHT_SPAN)
            self.add_side(number, -1, False)
            if self.invert:
                self.add_symbol(SLOT, 1 if source.kind == LEFT_HEADS else -1, RIGHT_SPAN)
                self.add_symbol(SLOT, 0 if source.kind == RIGHT_HEADS else -1, LEFT_SPAN)
                self.add_side(number, -1, True)
        return 0

    cdef int read_rule(self, int32_t rule, const SourceSide *source) except -1 nogil:
        """Appends the symbols of a rule of the table."""
        cdef int32_t start = self.offsets[rule]
        cdef int32_t end = self.offsets[rule + 1]
        cdef int32_t row, i
        cdef int source_words = 0  # a bit for each
        cdef int empty_slots = 0
        cdef bint fits = True
        cdef Word word
        cdef uint8_t links
        for i in range(source.size):
            if source.symbols[i] < 0:
                empty_slots |= 1 << i
            else:
                source_words |= 1 << i
        for row in range(start, end):
            word = Word(self.words[row], self.tags[row], self.labels[row], self.heads[row])
            links = self.links[row]
            fits &= 0 <= word.word < self.n_symbols and 0 <= word.tag < self.n_symbols
            fits &= 0 < word.label < self.n_symbols and -1 <= word.head < end - start
            if word.word == SLOT:
                fits &= links & empty_slots != 0 and links & (links - 1) == 0
                empty_slots &= ~links
            else:
                fits &= links & ~source_words == 0
            self.symbols.push_back(Symbol(word, links, 0, 0, 0))
        for i in range(self.scores.shape[1]):
            fits &= isfinite(self.scores[rule, i]) != 0
        if empty_slots or not fits:
            raise ValueError("a rule does not fit its source")
        return 0

    cdef int add_symbol(self, int32_t word, int32_t head, uint8_t links) except -1 nogil:
        """Appends a symbol of a side that is not from the table."""
        self.symbols.push_back(Symbol(Word(word, self.unknown_tag, self.unknown_label, head), links, 0, 0, 0))
        return 0

    cdef int add_side(self, int32_t source_side, int32_t rule, bint is_inverted) except -1 nogil:
        """Makes a side of the symbols appended since the last."""
        cdef int32_t first = 0 if self.sides.empty() else self.sides.back().first_symbol + self.sides.back().size
        cdef int32_t size = self.symbols.size() - first
        measure_subtrees(&self.symbols[first], size)
        self.sides.push_back(TargetSide(source_side, first, size, rule, is_inverted, 0, 0))
        return 0

    cdef void add_scores(self, const TargetSide *side, double *scores) noexcept nogil:
        cdef Py_ssize_t i
        if side.rule >= 0:
            for i in range(self.scores.shape[1]):
                scores[i] += self.scores[side.rule, i]
        elif self.matches.source_sides[side.source_side].kind == UNKNOWN_WORD:
            scores[self.columns.unknown] += 1
            scores[self.columns.words] += 1
            scores[self.columns.rules] += 1
        else:
            scores[self.columns.inverted if side.is_inverted else self.columns.joined] += 1

    def trees(self):
        """The `Columns` of all sides, with links to the words that they matched."""
        cdef TreeColumns out = TreeColumns()
        cdef TargetSide side
        with nogil:
            for side in self.sides:
                write_side(out, &self.symbols[side.first_symbol], side.size,
                           self.matches.source_sides[side.source_side].symbols)
        return out.arrays()

    def prune(self, const double[::1] estimates, size_t table_limit):
        """Keeps each source side's best target sides, best first, given their weighted estimates. Joins all stay."""
        require(<size_t>estimates.shape[0] == self.sides.size(), "each side needs an estimate")
        cdef vector[TargetSide] kept
        cdef vector[Ranked] ranking
        cdef vector[double] scores
        cdef TargetSide *side
        cdef Ranked best
        cdef size_t source_side
        cdef Py_ssize_t i, column
        with nogil:
            for source_side in range(self.matches.source_sides.size()):
                ranking.clear()
                for i in range(self.first_sides[source_side], self.first_sides[source_side + 1]):
                    side = &self.sides[i]
                    scores.assign(self.weights.shape[0], 0)
                    self.add_scores(side, scores.data())
                    side.score = 0
                    for column in range(self.weights.shape[0]):
                        side.score += scores[column] * self.weights[column]
                    side.estimate = estimates[i]
                    ranking.push_back(ranked(side.score + side.estimate, i))
                if self.matches.source_sides[source_side].kind == FROM_TABLE:
                    keep_best(&ranking, table_limit)
                else:
                    keep_best(&ranking, ranking.size())
                self.first_sides[source_side] = kept.size()
                for best in ranking:
                    kept.push_back(self.sides[best.second])
            self.first_sides[self.matches.source_sides.size()] = kept.size()
            self.sides.swap(kept)


cdef int measure_subtrees(Symbol *symbols, int32_t size) except -1 nogil:
    """Sets each symbol's depth, start and end."""
    cdef int32_t i, above
    for i in range(size):
        symbols[i].start = i
        symbols[i].end = i + 1
    for i in range(size):
        above = symbols[i].word.head
        while above >= 0:
            symbols[i].depth += 1
            if symbols[i].depth == size:
                raise ValueError("a rule's heads form a cycle")
            symbols[above].start = min(symbols[above].start, i)
            symbols[above].end = max(symbols[above].end, i + 1)
            above = symbols[above].word.head
    for i in range(size):
        for above in range(symbols[i].start, symbols[i].end):
            if above != i and symbols[above].depth <= symbols[i].depth:
                raise ValueError("a rule's arcs cross")
    return 0

"""Step 4 of a search: the sentence's hypergraph. Its nodes are spans, and its edges are rules with their floating
subtrees in place. The edges of one match have the same children, and form a *bundle*."""
cimport cython
from cpython.object cimport PyObject
from libc.string cimport memset
from libcpp.algorithm cimport lower_bound

from cython_ext.containers.checks cimport require
from cython_ext.rules.limits cimport MAX_TARGET, SLOT
from cython_ext.search.columns cimport Word
from cython_ext.search.floating cimport Position
from cython_ext.search.interrupts cimport count_steps
from cython_ext.search.matching cimport SourceSide
from cython_ext.search.ranking cimport keep_best, ranked
from cython_ext.search.sides cimport ScoreColumns, Symbol, TargetSide, lowest_bit, write_side


@cython.final
cdef class Hypergraph:
    """`rules` has the `Columns` of the edges.

    A source word's entry of `root_keys`, plus a target tag, is one of the table's `label_keys`. `check_cancelled` is
    called now and then, and may raise.
    """

    def __cinit__(self, FloatingSubtrees floating not None, table, root_keys, settings, check_cancelled):
        self.floating = floating
        self.sides = floating.sides
        self.matches = floating.matches
        self.label_keys = table.arrays["label_keys"]
        self.label_values = table.arrays["label_values"]
        self.root_keys = root_keys
        self.pop_limit = min(settings.beam, 1 << 30)
        self.reorder = settings.insertion != "glue"
        self.check_cancelled = check_cancelled
        self.interrupts = Interrupts(<PyObject *>check_cancelled, 0)
        self.columns = TreeColumns()
        require(floating.first_positions.size() == floating.examples.size() + 1, "positions must be chosen first")
        require(len(root_keys) == self.matches.words.shape[0], "shapes differ")
        with nogil:
            self.add_bundles()
        self.rules = self.columns.arrays()

    cdef int add_bundles(self) except -1 nogil:
        cdef const Application *application = self.floating.applications.data()
        cdef const Application *end = application + self.floating.applications.size()
        cdef int32_t match
        self.edges.reserve(self.floating.applications.size())
        while application < end:
            match = application.match
            self.match = &self.matches.matches[match]
            self.placements.clear()
            while application < end and application.match == match:
                self.placement.application = application
                self.place(0, 0)
                application += 1
            self.add_bundle()
            count_steps(&self.interrupts, self.placements.size())
        self.first_bundles.resize(self.matches.spans.size() + 1, self.bundles.size())
        return 0

    cdef int place(self, int32_t n_placed, int used) except -1 nogil:
        """Completes the current placement in every way. `used` has a bit for each subtree that it holds."""
        cdef Placement *placement = &self.placement
        cdef const Position *positions = self.floating.positions.data()
        cdef const int32_t *first_positions = self.floating.first_positions.data()
        cdef int32_t subtree, example, position, order, n_swapped, i
        if n_placed == self.match.n_floating:
            self.placements.push_back(placement[0])
            return 0
        for subtree in range(self.match.n_floating):
            if used >> subtree & 1:
                continue
            example = placement.application.examples[subtree]
            for position in range(first_positions[example], first_positions[example + 1]):
                order = positions[position].order
                if n_placed and order < positions[placement.positions[n_placed - 1]].order:
                    continue
                n_swapped = 0
                for i in range(n_placed):
                    n_swapped += placement.subtrees[i] > subtree and positions[placement.positions[i]].order == order
                if n_swapped and not self.reorder:
                    continue
                placement.subtrees[n_placed] = subtree
                placement.positions[n_placed] = position
                placement.n_swapped += n_swapped
                self.place(n_placed + 1, used | 1 << subtree)
                placement.n_swapped -= n_swapped
        return 0

    cdef int add_bundle(self) except -1 nogil:
        """Makes edges of the current match's best placements, as many as the pop limit."""
        cdef const Match *match = self.match
        cdef Bundle bundle
        cdef Ranked best
        cdef Py_ssize_t i
        self.ranking.clear()
        for i in range(<Py_ssize_t>self.placements.size()):
            self.ranking.push_back(ranked(self.edge_of(&self.placements[i]).prior, i))
        keep_best(&self.ranking, self.pop_limit)
        memset(&bundle, 0, sizeof(Bundle))
        bundle.span = match.span
        bundle.n_floating = match.n_floating
        bundle.n_children = match.n_slots + match.n_floating
        for i in range(match.n_slots):
            bundle.children[i] = match.slots[i]
        for i in range(match.n_floating):
            bundle.children[match.n_slots + i] = match.floating[i]
        bundle.first_edge = self.edges.size()
        for best in self.ranking:
            self.add_edge(&self.placements[best.second])
        bundle.end_edge = self.edges.size()
        self.first_bundles.resize(match.span + 1, self.bundles.size())
        self.bundles.push_back(bundle)
        return 0

    cdef inline Edge edge_of(self, const Placement *placement) noexcept nogil:
        """Without its children. Its score is that of `add_scores`, weighted."""
        cdef const TargetSide *side = &self.sides.sides[placement.application.side]
        cdef const ScoreColumns *columns = &self.sides.columns
        cdef const double *weights = &self.sides.weights[0]
        cdef Edge edge
        cdef int32_t i
        memset(&edge, 0, sizeof(Edge))
        edge.side = placement.application.side
        edge.bundle = self.bundles.size()
        edge.n_swapped = placement.n_swapped
        for i in range(self.match.n_floating):
            edge.log_probability += self.floating.positions[placement.positions[i]].log_probability
        edge.score = side.score
        edge.score += weights[columns.crossing] * self.matches.spans[self.match.span].is_crossing
        edge.score += weights[columns.swapped_floats] * edge.n_swapped
        edge.score += (weights[columns.floats] + weights[columns.examples]) * self.match.n_floating
        edge.score += weights[columns.log_probability] * edge.log_probability
        edge.prior = edge.score + side.estimate
        return edge

    cdef void add_scores(self, int32_t number, double *scores) noexcept nogil:
        cdef const Edge *edge = &self.edges[number]
        cdef const Bundle *bundle = &self.bundles[edge.bundle]
        cdef const ScoreColumns *columns = &self.sides.columns
        self.sides.add_scores(&self.sides.sides[edge.side], scores)
        scores[columns.crossing] += self.matches.spans[bundle.span].is_crossing
        scores[columns.swapped_floats] += edge.n_swapped
        scores[columns.floats] += bundle.n_floating
        scores[columns.examples] += bundle.n_floating
        scores[columns.log_probability] += edge.log_probability

    cdef int add_edge(self, const Placement *placement) except -1 nogil:
        """Inserts a slot for each floating subtree into the target side, and writes the rule that results."""
        cdef Edge edge = self.edge_of(placement)
        cdef const TargetSide *side = &self.sides.sides[edge.side]
        cdef const SourceSide *source = &self.matches.source_sides[side.source_side]
        cdef const Symbol *symbols = &self.sides.symbols[side.first_symbol]
        cdef const Position *position
        cdef Symbol rule[<int>MAX_TARGET + <int>MAX_FLOATS]
        cdef int32_t places[<int>MAX_TARGET]  # of the side's symbols in the rule
        cdef int32_t size = 0
        cdef int32_t n_slots = 0
        cdef int32_t n_placed = 0
        cdef int32_t i
        for i in range(side.size + 1):
            while n_placed < self.match.n_floating:
                position = &self.floating.positions[placement.positions[n_placed]]
                if position.before != i:
                    break
                rule[size] = Symbol(Word(SLOT, 0, 0, position.parent), 0, 0, 0, 0)
                edge.children[n_slots] = self.match.n_slots + placement.subtrees[n_placed]
                size += 1
                n_slots += 1
                n_placed += 1
            if i == side.size:
                break
            places[i] = size
            rule[size] = symbols[i]
            size += 1
            if symbols[i].word.word == SLOT:
                # A slot is linked only to its source slot, whose symbol is -1 - the number of its child.
                edge.children[n_slots] = -1 - source.symbols[lowest_bit(symbols[i].links)]
                n_slots += 1
        cdef int32_t n_roots = 0
        cdef Word *root = NULL
        for i in range(size):
            if rule[i].word.head >= 0:
                rule[i].word.head = places[rule[i].word.head]
            else:
                root = &rule[i].word
                n_roots += 1
        if n_roots == 1:
            root.label = self.root_label(self.matches.spans[self.match.span].root, root.tag, root.label)
        self.edges.push_back(edge)
        return write_side(self.columns, rule, size, source.symbols)

    cdef inline int32_t root_label(self, int32_t source_root, int32_t tag, int32_t default) except -1 nogil:
        """The label that the source root's relation suggests for the root of its translation."""
        if source_root < 0:
            return default
        cdef int64_t key = self.root_keys[source_root] + tag
        cdef const int64_t *keys = &self.label_keys[0]
        cdef Py_ssize_t place
        if self.root_key != key - tag:  # the edges of a span come together, and then differ only in the tag
            self.root_key = key - tag
            self.root_labels.clear()
        for place in range(<Py_ssize_t>self.root_labels.size()):
            if self.root_labels[place].tag == tag:
                return self.root_labels[place].label or default
        place = lower_bound(keys, keys + self.label_keys.shape[0], key) - keys
        cdef bint is_found = place < self.label_keys.shape[0] and keys[place] == key
        self.root_labels.push_back(RootLabel(tag, self.label_values[place] if is_found else 0))
        return self.root_labels.back().label or default

    def add_local_scores(self, const double[::1] scores):
        """Adds to each edge what features give its rule, weighted. The order within bundles stays."""
        cdef size_t i
        require(<size_t>scores.shape[0] == self.edges.size(), "each edge needs a score")
        for i in range(self.edges.size()):
            self.edges[i].score += scores[i]
            self.edges[i].prior += scores[i]

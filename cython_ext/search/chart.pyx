"""Step 5 of a search: cube pruning (Chiang, 2007), bottom-up over the spans.

Each bundle of edges is a *cube*, whose axes are its edges and the hypotheses of each child span. A point's *prior*
is the sum of their scores. Unlike in Moses, points are popped in *waves*, so that features can score a whole wave of
several spans as one batch. What the scores of one wave reveal steers the next.
"""
cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from cython_ext.rules.limits cimport SLOT
from cython_ext.rules.spans cimport Span
from cython_ext.search.hypergraph cimport Bundle, Edge
from cython_ext.search.interrupts cimport count_steps
from cython_ext.search.ranking cimport EMPTY, heap_pop, heap_push, keep_best, ranked
from cython_ext.search.texts cimport number_text, text_of

cdef enum:
    CORNERS = 2     # times the pop limit: the first wave, which takes only the best point of each cube
    WAVES = 2       # that follow, and share the pop limit
    TRIES = 5       # points popped per candidate wanted, since many are twins
    BATCH = 500     # the pop limits of the spans that are filled together add up to this


@cython.final
cdef class Chart:
    """Searches the hypergraph. A span keeps `most_twins` hypotheses with the same words."""

    def __cinit__(self, Hypergraph graph not None, Scoring scoring not None, most_twins):
        self.graph = graph
        self.scoring = scoring
        self.rule_offsets = graph.rules.offsets
        self.rule_words = graph.rules.words
        self.pop_limit = graph.pop_limit
        self.most_twins = min(most_twins, 1 << 30)
        self.texts = Sequences()
        self.states = Sequences()
        with nogil:
            self.fill()
            self.finish()

    cdef int fill(self) except -1 nogil:
        """Fills the spans, shortest first. Those of one length do not depend on each other."""
        cdef const Span *spans = self.graph.matches.spans.data()
        cdef size_t n_spans = self.graph.matches.spans.size()
        cdef vector[Ranked] by_length
        cdef size_t i
        for i in range(n_spans):
            by_length.push_back(ranked(-(spans[i].end - spans[i].start), i))  # the highest rank comes first
        keep_best(&by_length, n_spans)
        self.stacks.assign(n_spans, Stack(0, 0))
        for i in range(n_spans):
            self.open_span(by_length[i].second)
            if (i + 1 == n_spans or by_length[i + 1].first != by_length[i].first
                    or self.open_spans.size() * self.pop_limit >= BATCH):
                self.fill_open_spans()
        return 0

    cdef int open_span(self, int32_t span) except -1 nogil:
        """Makes a cube of each of the span's bundles, with its corner as the frontier. A cube that the first wave
        does not reach keeps a surprise of -inf, and so comes after all that it did."""
        cdef int32_t first_cube = self.cubes.size()
        cdef int32_t bundle
        cdef Point corner
        memset(&corner, 0, sizeof(Point))
        for bundle in range(self.graph.first_bundles[span], self.graph.first_bundles[span + 1]):
            self.cubes.push_back(Cube(bundle, EMPTY, -INFINITY))
            corner.edge = self.graph.bundles[bundle].first_edge
            self.push(&self.cubes.back(), corner)
        self.open_spans.push_back(OpenSpan(span, first_cube, self.cubes.size()))
        return 0

    cdef int fill_open_spans(self) except -1 nogil:
        cdef Py_ssize_t wave, most
        cdef size_t place, row
        self.first_hypothesis = self.hypotheses.size()
        self.open_hypotheses.clear()
        self.open_hypotheses.resize(self.open_spans.size())
        for wave in range(1 + WAVES):
            most = CORNERS * self.pop_limit if wave == 0 else (self.pop_limit + WAVES - 1) // WAVES
            self.candidates.clear()
            self.scoring.start_batch()
            for place in range(self.open_spans.size()):
                self.pop_wave(place, most, wave == 0)
            if self.candidates.empty():
                continue
            self.scoring.score_batch()
            for row in range(self.candidates.size()):
                self.recombine(row)
        for place in range(self.open_spans.size()):
            self.close_span(place)
        self.open_spans.clear()
        self.cubes.clear()
        self.points.clear()
        self.heaps.clear()
        self.twins.clear()
        self.texts.clear()
        self.states.clear()
        return 0

    cdef int pop_wave(self, int32_t place, Py_ssize_t most, bint is_first) except -1 nogil:
        """Makes up to `most` candidates. After the first wave, a cube's surprise is added to the priors in it."""
        cdef int32_t queue = EMPTY  # of cubes, by their best points
        cdef Py_ssize_t n_candidates = 0
        cdef Py_ssize_t n_popped = 0
        cdef int32_t number
        cdef Cube *cube
        cdef Entry popped
        for number in range(self.open_spans[place].first_cube, self.open_spans[place].end_cube):
            cube = &self.cubes[number]
            if cube.frontier != EMPTY:
                heap_push(&self.heaps, &queue, self.heaps[cube.frontier].score + (0 if is_first else cube.surprise),
                          number)
        while queue != EMPTY and n_candidates < most and n_popped < TRIES * most:
            number = heap_pop(&self.heaps, &queue).value
            cube = &self.cubes[number]
            popped = heap_pop(&self.heaps, &cube.frontier)
            n_popped += 1
            n_candidates += self.propose(place, number, popped, is_first)
            self.push_neighbours(cube, self.points[popped.value])
            if not is_first and cube.frontier != EMPTY:
                heap_push(&self.heaps, &queue, self.heaps[cube.frontier].score + cube.surprise, number)
            count_steps(&self.graph.interrupts, 1)
        return 0

    cdef inline int push(self, Cube *cube, Point point) except -1 nogil:
        """Adds a point to the frontier, if it lies within the cube."""
        cdef const Bundle *bundle = &self.graph.bundles[cube.bundle]
        cdef const Stack *stack
        cdef int32_t child
        if point.edge == bundle.end_edge:
            return 0
        cdef double prior = self.graph.edges[point.edge].prior
        for child in range(bundle.n_children):
            stack = &self.stacks[bundle.children[child]]
            if point.ranks[child] == stack.size:
                return 0
            prior += self.hypotheses[self.stacked[stack.first + point.ranks[child]]].total
        self.points.push_back(point)
        return heap_push(&self.heaps, &cube.frontier, prior, self.points.size() - 1)

    cdef int push_neighbours(self, Cube *cube, Point point) except -1 nogil:
        """Stepping only along the last axis that is off zero, and later ones, reaches each point once."""
        cdef int32_t child
        for child in reversed(range(self.graph.bundles[cube.bundle].n_children)):
            point.ranks[child] += 1
            self.push(cube, point)
            point.ranks[child] -= 1
            if point.ranks[child]:
                return 0
        point.edge += 1
        return self.push(cube, point)

    cdef int propose(self, int32_t place, int32_t cube, Entry popped, bint always) except -1 nogil:
        """Adds a popped point to the batch and returns 1, unless it is pruned before it is scored.

        Many derivations spell the same words, and they would crowd out all others. So beyond the first few, such a
        *twin* must be the best so far by the scores that need no state.
        """
        cdef const Point *point = &self.points[popped.value]
        cdef const Edge *edge = &self.graph.edges[point.edge]
        cdef const Bundle *bundle = &self.graph.bundles[edge.bundle]
        cdef const int32_t *words = &self.rule_words[self.rule_offsets[point.edge]]
        cdef int32_t size = self.rule_offsets[point.edge + 1] - self.rule_offsets[point.edge]
        cdef Text child_texts[<int>MAX_CHILDREN]
        cdef double stateless = edge.score
        cdef int32_t slot, child, i
        cdef Arc arc
        for slot in range(bundle.n_children):
            child = edge.children[slot]
            arc.children[slot] = self.stacked[self.stacks[bundle.children[child]].first + point.ranks[child]]
            child_texts[slot] = self.hypotheses[arc.children[slot]].text
            stateless += self.hypotheses[arc.children[slot]].stateless
        cdef Text text = text_of(words, size, child_texts)
        cdef int32_t number = number_text(self.texts, place, text)
        if <size_t>number == self.twins.size():
            self.twins.push_back(Twins(0, 0, -INFINITY))
        cdef Twins *twins = &self.twins[number]
        if not (always or twins.n_popped < self.most_twins or stateless > twins.best_stateless):
            return 0
        twins.n_popped += 1
        twins.best_stateless = max(twins.best_stateless, stateless)

        arc.edge = point.edge
        arc.score = edge.score
        arc.next = -1
        self.arcs.push_back(arc)
        self.candidates.push_back(Candidate(place, cube, number, popped.score, stateless, text))
        self.scoring.rules.push_back(point.edge)
        for slot in range(bundle.n_children):
            self.scoring.children.push_back(arc.children[slot])
        for i in range(size):
            if words[i] == SLOT:
                self.scoring.child_slots.push_back(i)
        self.scoring.offsets.push_back(self.scoring.children.size())
        return 1

    cdef int recombine(self, Py_ssize_t row) except -1 nogil:
        """Adds a scored candidate of the batch to the hypothesis that has its states, which may be new."""
        cdef const Candidate *candidate = &self.candidates[row]
        cdef int32_t arc_number = self.arcs.size() - self.candidates.size() + row  # each candidate has added an arc
        cdef Arc *arc = &self.arcs[arc_number]
        cdef Cube *cube = &self.cubes[candidate.cube]
        cdef Py_ssize_t width = self.scoring.state_width
        cdef int32_t slot
        arc.score += self.scoring.settled[row]
        cdef double inside = arc.score
        for slot in range(self.graph.bundles[cube.bundle].n_children):
            inside += self.hypotheses[arc.children[slot]].inside
        cdef double total = inside + self.scoring.estimates[row]
        cube.surprise = max(cube.surprise, total - candidate.prior)

        self.key.resize(width + 1)
        memcpy(self.key.data(), self.scoring.new_states.data() + row * width, width * sizeof(int32_t))
        self.key[width] = candidate.place
        cdef int32_t number = self.first_hypothesis + self.states.number(self.key.data(), width + 1)
        cdef Hypothesis own = Hypothesis(inside, total, candidate.stateless, candidate.text, candidate.twins, -1)
        if <size_t>number == self.hypotheses.size():
            self.hypotheses.push_back(own)
            self.scoring.keep_state(row)
            self.open_hypotheses[candidate.place].push_back(ranked(0, number))
        cdef Hypothesis *hypothesis = &self.hypotheses[number]
        arc.next = hypothesis.arcs
        if inside > hypothesis.inside:
            hypothesis[0] = own
        hypothesis.arcs = arc_number
        return 0

    cdef int close_span(self, int32_t place) except -1 nogil:
        """Makes the span's stack, from which larger spans take their children. This is where scored hypotheses are
        pruned."""
        cdef vector[Ranked] *ranking = &self.open_hypotheses[place]
        cdef Stack *stack = &self.stacks[self.open_spans[place].span]
        cdef Twins *twins
        cdef size_t rank
        cdef int32_t number
        for rank in range(ranking.size()):
            number = ranking[0][rank].second
            ranking[0][rank] = ranked(self.hypotheses[number].total, number)
        keep_best(ranking, ranking.size())
        stack.first = self.stacked.size()
        for rank in range(ranking.size()):
            number = ranking[0][rank].second
            twins = &self.twins[self.hypotheses[number].twins]
            if twins.n_stacked < self.most_twins:
                twins.n_stacked += 1
                self.stacked.push_back(number)
                stack.size += 1
        return 0

    cdef int finish(self) except -1 nogil:
        """The last span to be filled is the sentence. All its hypotheses are goals, twins too."""
        cdef Ranked goal
        for goal in self.open_hypotheses[0]:
            self.goals.push_back(goal.second)
        self.scoring.finish(self.goals.data(), self.goals.size())
        self.endings = self.scoring.settled
        return 0

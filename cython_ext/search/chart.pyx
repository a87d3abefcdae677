"""Bottom-up search with cube pruning in waves, recombination, and lazy extraction of distinct derivations.

A *bundle* is one way to cover a cell: some child cells, and a run of rules sorted by their priors. A *point* of
its cube picks a rule and a hypothesis of each child. A point that has been taken is a *candidate*. Candidates of
one cell with equal states form a *hypothesis*.
"""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.interning cimport Sequences
from cython_ext.containers.pools cimport Pool, claim, count, drain, entry, heap_add, heap_rest, ints, push, release

import numpy as np


cdef struct Text:
    uint64_t hash     # a polynomial in the words
    uint64_t power


cdef struct Twins:    # the candidates of a cell that have the same words
    int32_t taken
    int32_t ranked
    double fixed      # the best


cdef inline Text joined(Text left, Text right) noexcept nogil:
    return Text(left.hash * right.power + right.hash, left.power * right.power)


cdef inline Text word_text(int32_t word) noexcept nogil:
    return Text(word + 1, 0x9E3779B97F4A7C15ULL)


cdef inline int32_t number_text(Sequences texts, int32_t place, Text text) except -1 nogil:
    cdef int32_t[3] key
    key[0], key[1], key[2] = place, <int32_t>text.hash, <int32_t>(text.hash >> 32)
    return texts.number(key, 3)


cdef struct Candidate:
    int32_t bundle
    int32_t rule
    int32_t children  # where its child hypotheses start in `links`
    int32_t hypothesis
    int32_t next      # of the same hypothesis
    double prior      # its total as foreseen before scoring
    double own        # the score of its own step
    double total      # with its children's best, and the estimate
    double fixed      # the part of that which needs no state
    Text text
    int32_t twins     # the number of its cell and text


cdef struct Hypothesis:
    int32_t candidates
    int32_t best
    double inside     # without the estimate
    int32_t heap      # of derivations to come; -2 before the first is asked for
    int32_t found     # the list of distinct derivations so far, or -1


cdef struct Derivation:
    int32_t candidate
    int32_t children  # where its child derivations start in `links`
    int32_t next      # the next best distinct one of its hypothesis: -1 if none, -2 if not yet known
    int32_t index     # in the output, or -1
    double score
    Text text


cdef enum:
    UNKNOWN = -2
    SLOT = -1
    TRIES = 5  # points looked at per candidate wanted


@cython.final
cdef class Chart:
    cdef const int32_t[::1] cell_bundles, bundle_rules, child_offsets, child_cells, slot_offsets, slot_children
    cdef const int32_t[::1] offsets, words
    cdef const double[::1] scores, priors
    cdef int32_t[::1] frontiers, cell_of, first_ranked, n_ranked
    cdef double[::1] surprises
    cdef Pool heaps, points, links, candidate_pool, hypothesis_pool, derivation_pool, ranked, out_rules, out_children
    cdef Pool twin_pool
    cdef Sequences states, cell_texts, texts
    cdef int32_t most_twins
    cdef Py_ssize_t n_scored, n_closed

    def __cinit__(self, edges, offsets, words, scores, priors, int32_t most_twins):
        """`edges` has the bundles. A rule's `scores` are those that need no state; its `priors` add a guess for
        its words. `words` are -1 at slots. A cell keeps `most_twins` hypotheses with the same words."""
        self.cell_bundles, self.bundle_rules = edges.cell_bundles, edges.bundle_rules
        self.child_offsets, self.child_cells = edges.child_offsets, edges.child_cells
        self.slot_offsets, self.slot_children = edges.slot_offsets, edges.slot_children
        self.offsets, self.words, self.scores, self.priors = offsets, words, scores, priors
        n_cells, n_bundles = len(edges.cell_bundles) - 1, len(edges.bundle_rules) - 1
        require(len(scores) == len(priors) == len(offsets) - 1 == edges.bundle_rules[n_bundles], "shapes differ")
        require_ids(&self.child_cells[0], self.child_cells.shape[0], n_cells)
        self.cell_of = np.repeat(np.arange(n_cells, dtype=np.int32), np.diff(edges.cell_bundles))
        self.frontiers, self.surprises = np.full(n_bundles, UNKNOWN, np.int32), np.full(n_bundles, -INFINITY)
        self.first_ranked, self.n_ranked = np.zeros(n_cells, np.int32), np.zeros(n_cells, np.int32)
        self.states, self.cell_texts, self.texts, self.most_twins = Sequences(), Sequences(), Sequences(), most_twins

    def __dealloc__(self):
        release(&self.heaps)
        release(&self.twin_pool)
        release(&self.points)
        release(&self.links)
        release(&self.candidate_pool)
        release(&self.hypothesis_pool)
        release(&self.derivation_pool)
        release(&self.ranked)
        release(&self.out_rules)
        release(&self.out_children)

    cdef inline Candidate *candidate(self, int32_t index) noexcept nogil:
        return <Candidate *>self.candidate_pool.data + index

    cdef inline Hypothesis *hypothesis(self, int32_t index) noexcept nogil:
        return <Hypothesis *>self.hypothesis_pool.data + index

    cdef inline Derivation *derivation(self, int32_t index) noexcept nogil:
        return <Derivation *>self.derivation_pool.data + index

    cdef inline int32_t n_candidates(self) noexcept nogil:
        return self.candidate_pool.used // sizeof(Candidate)

    cdef inline int32_t arity(self, int32_t bundle) noexcept nogil:
        return self.child_offsets[bundle + 1] - self.child_offsets[bundle]

    cdef inline int32_t child_at(self, int32_t bundle, int32_t child, int32_t rank) noexcept nogil:
        """The hypothesis of that rank in one of the bundle's child cells, or -1."""
        cdef int32_t cell = self.child_cells[self.child_offsets[bundle] + child]
        return ints(&self.ranked)[self.first_ranked[cell] + rank] if rank < self.n_ranked[cell] else -1

    cdef int offer(self, int32_t bundle, int32_t point, int32_t axis) except -1 nogil:
        """Adds the point one step along an axis from `point` to the bundle's frontier; with no point, its corner.
        Axis 0 is the rules."""
        cdef int32_t j, child, n = self.arity(bundle), new = count(&self.points)
        cdef int32_t *ranks = <int32_t *>claim(&self.points, 4 * (n + 1))
        for j in range(n + 1):
            ranks[j] = ints(&self.points)[point + j] + (j == axis) if point >= 0 else 0
        if self.bundle_rules[bundle] + ranks[0] >= self.bundle_rules[bundle + 1]:
            return 0
        cdef double prior = self.priors[self.bundle_rules[bundle] + ranks[0]]
        for j in range(n):
            child = self.child_at(bundle, j, ranks[j + 1])
            if child < 0:
                return 0
            prior += self.candidate(self.hypothesis(child).best).total
        self.frontiers[bundle] = heap_add(&self.heaps, self.frontiers[bundle], prior, new)
        return 0

    cdef int take(self, int32_t bundle, bint always) except -1 nogil:
        """Moves past the best point of the bundle's frontier. Returns 1 if it becomes a candidate: many ways lead
        to the same words, and they would crowd out all others."""
        cdef int32_t top = self.frontiers[bundle], point = entry(&self.heaps, top).value, j, child, row
        cdef int32_t rule = self.bundle_rules[bundle] + ints(&self.points)[point], slot = self.slot_offsets[rule]
        cdef Candidate new = Candidate(bundle, rule, count(&self.links), -1, -1, entry(&self.heaps, top).key,
                                       self.scores[rule], 0, self.scores[rule], Text(0, 1), 0)
        cdef Candidate *below
        for row in range(self.offsets[rule], self.offsets[rule + 1]):
            if self.words[row] != SLOT:
                new.text = joined(new.text, word_text(self.words[row]))
                continue
            j, slot = self.slot_children[slot], slot + 1
            child = self.child_at(bundle, j, ints(&self.points)[point + 1 + j])
            push(&self.links, child)
            below = self.candidate(self.hypothesis(child).best)
            new.text, new.fixed = joined(new.text, below.text), new.fixed + below.fixed
        new.twins = number_text(self.cell_texts, self.cell_of[bundle], new.text)
        if new.twins * <Py_ssize_t>sizeof(Twins) == self.twin_pool.used:
            (<Twins *>claim(&self.twin_pool, sizeof(Twins)))[0] = Twins(0, 0, -INFINITY)
        cdef Twins *twins = <Twins *>self.twin_pool.data + new.twins
        cdef bint taken = always or twins.taken < self.most_twins or new.fixed > twins.fixed
        if taken:
            twins.taken, twins.fixed = twins.taken + 1, max(twins.fixed, new.fixed)
            (<Candidate *>claim(&self.candidate_pool, sizeof(Candidate)))[0] = new
            push(&self.out_rules, rule)
            for j in range(new.children, count(&self.links)):
                push(&self.out_children, self.hypothesis(ints(&self.links)[j]).best)
        else:
            self.links.used = 4 * new.children
        self.frontiers[bundle] = heap_rest(&self.heaps, top)
        # Stepping only along the last axis that is off zero, and later ones, reaches each point once.
        for j in range(self.arity(bundle), -1, -1):
            self.offer(bundle, point, j)
            if ints(&self.points)[point + j]:
                break
        return taken

    cdef inline int32_t enter(self, int32_t heap, int32_t bundle, double surprise) except -2 nogil:
        if self.frontiers[bundle] < 0:
            return heap
        return heap_add(&self.heaps, heap, entry(&self.heaps, self.frontiers[bundle]).key + surprise, bundle)

    def propose(self, int32_t first, int32_t end, Py_ssize_t most):
        """Takes up to `most` more candidates for each of these cells, whose children must all be closed.

        Returns their rules, and the best candidate of the hypothesis in each of their slots. A cell's first wave
        takes only corners, one per bundle. Later ones rank points by their prior plus the best surprise that
        scoring has given their bundle.
        """
        require(0 <= first <= end <= self.n_ranked.shape[0] and self.n_scored == self.n_candidates(), "out of order")
        cdef int32_t cell, bundle, heap
        cdef Py_ssize_t taken
        cdef bint corners = False
        with nogil:
            for cell in range(first, end):
                heap = -1
                for bundle in range(self.cell_bundles[cell], self.cell_bundles[cell + 1]):
                    corners = self.frontiers[bundle] == UNKNOWN
                    if corners:
                        self.frontiers[bundle] = -1
                        self.offer(bundle, -1, 0)
                    heap = self.enter(heap, bundle, 0 if corners else self.surprises[bundle])
                taken = 0
                for _ in range(TRIES * most):
                    if heap < 0 or taken == most:
                        break
                    bundle = entry(&self.heaps, heap).value
                    heap = heap_rest(&self.heaps, heap)
                    taken += self.take(bundle, corners)
                    if not corners:
                        heap = self.enter(heap, bundle, self.surprises[bundle])
        return drain(&self.out_rules, np), drain(&self.out_children, np)

    def accept(self, const double[::1] settled, const double[::1] estimates, const int32_t[:, ::1] states):
        """Records the weighted scores and the states of the candidates just proposed, and recombines them."""
        cdef Py_ssize_t i, j, n = self.n_candidates() - self.n_scored, width = states.shape[1]
        require(settled.shape[0] == estimates.shape[0] == states.shape[0] == n, "one row per candidate is needed")
        cdef int32_t[::1] key = np.empty(width + 1, np.int32)
        cdef Candidate *candidate
        cdef Hypothesis *hypothesis
        cdef double inside
        with nogil:
            for i in range(n):
                candidate = self.candidate(self.n_scored + i)
                candidate.own += settled[i]
                inside = candidate.own
                for j in range(self.n_slots(candidate.rule)):
                    inside += self.hypothesis(ints(&self.links)[candidate.children + j]).inside
                candidate.total = inside + estimates[i]
                self.surprises[candidate.bundle] = max(self.surprises[candidate.bundle],
                                                       candidate.total - candidate.prior)
                key[width] = self.cell_of[candidate.bundle]
                memcpy(&key[0], &states[i, 0], 4 * width)
                candidate.hypothesis = self.states.number(&key[0], width + 1)
                if candidate.hypothesis * <Py_ssize_t>sizeof(Hypothesis) == self.hypothesis_pool.used:
                    (<Hypothesis *>claim(&self.hypothesis_pool, sizeof(Hypothesis)))[0] = Hypothesis(
                        -1, self.n_scored + i, inside, UNKNOWN, UNKNOWN)
                hypothesis = self.hypothesis(candidate.hypothesis)
                candidate.next, hypothesis.candidates = hypothesis.candidates, self.n_scored + i
                if inside > hypothesis.inside:
                    hypothesis.best, hypothesis.inside = self.n_scored + i, inside
        self.n_scored += n

    cdef inline int32_t n_slots(self, int32_t rule) noexcept nogil:
        return self.slot_offsets[rule + 1] - self.slot_offsets[rule]

    def close(self):
        """Ranks the hypotheses made since the last call. Returns their best candidates, cell by cell."""
        cdef Py_ssize_t i, n = self.states.size - self.n_closed
        cdef int32_t[::1] cells = np.empty(n, np.int32), best = np.empty(n, np.int32)
        cdef double[::1] costs = np.empty(n)
        for i in range(n):
            best[i] = self.hypothesis(self.n_closed + i).best
            cells[i], costs[i] = self.cell_of[self.candidate(best[i]).bundle], -self.candidate(best[i]).total
        order = np.lexsort((costs, cells))
        cdef Py_ssize_t[::1] ranked = order
        cdef Twins *twins
        for i in range(n):
            twins = <Twins *>self.twin_pool.data + self.candidate(best[ranked[i]]).twins
            twins.ranked += 1
            if twins.ranked > self.most_twins:
                continue
            if not self.n_ranked[cells[ranked[i]]]:
                self.first_ranked[cells[ranked[i]]] = count(&self.ranked)
            self.n_ranked[cells[ranked[i]]] += 1
            push(&self.ranked, self.n_closed + ranked[i])
        self.n_closed += n
        return np.asarray(best)[order]

    # Huang and Chiang's (2005) lazy algorithm. A hypothesis lists each string once: a worse derivation of the
    # same string has the same state, and so can never overtake.

    cdef int queue(self, int32_t index, int32_t like, int32_t axis, int32_t child) except -1 nogil:
        """Queues a derivation of a candidate: that of its children's best or, given `like`, that one with `child`
        in slot `axis`."""
        cdef int32_t j, below, start = count(&self.links), rule = self.candidate(index).rule
        cdef double score = self.candidate(index).own
        for j in range(self.n_slots(rule)):
            below = child if j == axis else ints(&self.links)[self.derivation(like).children + j] if like >= 0 else -1
            push(&self.links, below)
            if below < 0:
                score += self.hypothesis(ints(&self.links)[self.candidate(index).children + j]).inside
            else:
                score += self.derivation(below).score
        (<Derivation *>claim(&self.derivation_pool, sizeof(Derivation)))[0] = Derivation(
            index, start, UNKNOWN, -1, score, Text(0, 1))
        cdef Hypothesis *hypothesis = self.hypothesis(self.candidate(index).hypothesis)
        hypothesis.heap = heap_add(&self.heaps, hypothesis.heap, score,
                                   self.derivation_pool.used // sizeof(Derivation) - 1)
        return 0

    cdef int queue_successors(self, int32_t index) except -1 nogil:
        cdef int32_t j, child, later, candidate = self.derivation(index).candidate
        for j in range(self.n_slots(self.candidate(candidate).rule) - 1, -1, -1):
            child = ints(&self.links)[self.derivation(index).children + j]
            later = self.after(child)
            if later >= 0:
                self.queue(candidate, index, j, later)
            if child != self.hypothesis(self.candidate(self.derivation(child).candidate).hypothesis).found:
                break
        return 0

    cdef int32_t pop_distinct(self, int32_t hypothesis) except -2 nogil:
        cdef int32_t index, candidate, rule, row, slot, child, before
        cdef Text text
        while self.hypothesis(hypothesis).heap >= 0:
            index = entry(&self.heaps, self.hypothesis(hypothesis).heap).value
            self.hypothesis(hypothesis).heap = heap_rest(&self.heaps, self.hypothesis(hypothesis).heap)
            candidate, text, slot = self.derivation(index).candidate, Text(0, 1), 0
            rule = self.candidate(candidate).rule
            for row in range(self.offsets[rule], self.offsets[rule + 1]):
                if self.words[row] != SLOT:
                    text = joined(text, word_text(self.words[row]))
                    continue
                child = ints(&self.links)[self.derivation(index).children + slot]
                if child < 0:
                    child = self.first(ints(&self.links)[self.candidate(candidate).children + slot])
                    ints(&self.links)[self.derivation(index).children + slot] = child
                text, slot = joined(text, self.derivation(child).text), slot + 1
            self.derivation(index).text, before = text, self.texts.size
            if number_text(self.texts, hypothesis, text) == before:
                return index
            self.queue_successors(index)
        return -1

    cdef int32_t first(self, int32_t hypothesis) except -2 nogil:
        cdef int32_t candidate = self.hypothesis(hypothesis).candidates, found
        if self.hypothesis(hypothesis).found == UNKNOWN:
            self.hypothesis(hypothesis).heap = -1
            while candidate >= 0:
                self.queue(candidate, -1, -1, -1)
                candidate = self.candidate(candidate).next
            found = self.pop_distinct(hypothesis)
            self.hypothesis(hypothesis).found = found
        return self.hypothesis(hypothesis).found

    cdef int32_t after(self, int32_t index) except -2 nogil:
        cdef int32_t found
        if self.derivation(index).next == UNKNOWN:
            self.queue_successors(index)
            found = self.pop_distinct(self.candidate(self.derivation(index).candidate).hypothesis)
            self.derivation(index).next = found
        return self.derivation(index).next

    cdef int32_t write(self, int32_t index) except -1 nogil:
        """Appends the derivation's candidate, after those of its parts; returns its place."""
        cdef int32_t j, children = self.derivation(index).children, candidate = self.derivation(index).candidate
        cdef int32_t n = self.n_slots(self.candidate(candidate).rule)
        for j in range(n):
            self.write(ints(&self.links)[children + j])
        for j in range(n):
            push(&self.out_children, self.derivation(ints(&self.links)[children + j]).index)
        self.derivation(index).index = count(&self.out_rules)
        push(&self.out_rules, candidate)
        return self.derivation(index).index

    def best_derivations(self, const int32_t[::1] tops, const double[::1] endings, Py_ssize_t most):
        """Up to `most` derivations with distinct words, best first, of the hypotheses of candidates `tops`, which
        score `endings` more.

        Returns which top each has, offsets that cut the steps into derivations, each step's candidate, and for
        each slot the index of the step that fills it. Steps come after their children.
        """
        require(tops.shape[0] == endings.shape[0], "shapes differ")
        require_ids(&tops[0], tops.shape[0], self.n_scored)
        cdef int32_t[::1] current = np.full(tops.shape[0], -1, np.int32)
        cdef int32_t top, heap = -1, index, before
        chosen, offsets = [], [0]
        for top in range(tops.shape[0]):
            heap = heap_add(&self.heaps, heap,
                            self.hypothesis(self.candidate(tops[top]).hypothesis).inside + endings[top], top)
        while heap >= 0 and len(chosen) < most:
            top = entry(&self.heaps, heap).value
            heap = heap_rest(&self.heaps, heap)
            index = current[top] if current[top] >= 0 else self.first(self.candidate(tops[top]).hypothesis)
            before = self.texts.size
            if number_text(self.texts, -1, self.derivation(index).text) == before:
                chosen.append(top)
                offsets.append(self.write(index) + 1)
            if len(chosen) < most:
                current[top] = self.after(index)
                if current[top] >= 0:
                    heap = heap_add(&self.heaps, heap, self.derivation(current[top]).score + endings[top], top)
        return (np.array(chosen, np.intp), np.array(offsets, np.int32), drain(&self.out_rules, np),
                drain(&self.out_children, np))

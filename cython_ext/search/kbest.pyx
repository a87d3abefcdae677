"""Step 6 of a search: the k best derivations with distinct words, by the lazy algorithm of Huang and Chiang (2005).

A hypothesis lists each text once: a worse derivation of the same text has the same states, and so can never overtake.
"""
cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from cython_ext.containers.interning cimport Sequences
from cython_ext.rules.limits cimport MAX_FLOATS, MAX_TARGET, SLOT
from cython_ext.search.chart cimport Arc, Chart
from cython_ext.search.columns cimport TreeColumns, Word, Writer, add_link, add_word, end_tree, start_tree
from cython_ext.search.forests cimport Forest, Node, Rule, SlotFiller
from cython_ext.search.hypergraph cimport MAX_CHILDREN, Hypergraph
from cython_ext.search.interrupts cimport count_steps
from cython_ext.search.ranking cimport EMPTY, Entry, heap_pop, heap_push
from cython_ext.search.scorer cimport SLOT_ITEM
from cython_ext.search.texts cimport Text, number_text, text_of

import numpy as np

cdef enum:
    NONE = -1
    NOT_YET_KNOWN = -2
    WHOLE_SENTENCE = -1  # the place of finished texts


cdef struct Derivation:
    double score
    Text text
    int32_t hypothesis
    int32_t arc
    int32_t next  # the next best of its hypothesis
    int32_t children[<int>MAX_CHILDREN]  # derivations; NOT_YET_KNOWN stands for the child's best


cdef struct Derivations:  # of one hypothesis
    int32_t best
    int32_t queue  # a heap of those to come


cdef struct Found:
    int32_t goal
    int32_t derivation


cdef struct RuleWord:
    int32_t edge
    int32_t index


@cython.final
cdef class KBest:
    """Up to `most` translations, best first."""

    cdef Chart chart
    cdef Hypergraph graph
    cdef const int32_t[::1] offsets, words, tags, labels, heads, link_offsets, link_sources, link_targets
    cdef vector[Derivation] derivations
    cdef vector[Derivations] lists  # by hypothesis
    cdef vector[Entry] heaps
    cdef Sequences texts
    cdef vector[Found] found
    cdef SlotFiller filler
    cdef vector[RuleWord] rule_words

    def __cinit__(self, Chart chart not None, most):
        cdef size_t k = min(most, 1 << 30)
        self.chart = chart
        self.graph = chart.graph
        (self.offsets, self.words, self.tags, self.labels, self.heads,
         self.link_offsets, self.link_sources, self.link_targets) = self.graph.rules
        self.texts = Sequences()
        self.filler = SlotFiller()
        with nogil:
            self.lists.assign(chart.hypotheses.size(), Derivations(NOT_YET_KNOWN, EMPTY))
            self.find(k)

    cdef int find(self, size_t most) except -1 nogil:
        cdef vector[int32_t] current  # each goal's derivation in the queue
        cdef int32_t queue = EMPTY
        cdef int32_t goal, derivation
        current.assign(self.chart.goals.size(), NOT_YET_KNOWN)
        for goal in range(<int32_t>self.chart.goals.size()):
            heap_push(&self.heaps, &queue,
                      self.chart.hypotheses[self.chart.goals[goal]].inside + self.chart.endings[goal], goal)
        while queue != EMPTY:
            goal = heap_pop(&self.heaps, &queue).value
            derivation = self.best(self.chart.goals[goal]) if current[goal] == NOT_YET_KNOWN else current[goal]
            if self.is_new(WHOLE_SENTENCE, self.derivations[derivation].text):
                self.found.push_back(Found(goal, derivation))
            if self.found.size() >= most:
                break
            derivation = self.after(derivation)
            current[goal] = derivation
            if derivation != NONE:
                heap_push(&self.heaps, &queue, self.derivations[derivation].score + self.chart.endings[goal], goal)
        return 0

    cdef inline int is_new(self, int32_t place, Text text) except -1 nogil:
        cdef int32_t n_texts = self.texts.size
        return number_text(self.texts, place, text) == n_texts

    cdef inline int32_t n_children(self, int32_t arc) noexcept nogil:
        return self.graph.bundles[self.graph.edges[self.chart.arcs[arc].edge].bundle].n_children

    cdef int32_t best(self, int32_t hypothesis) except -2 nogil:
        cdef Derivation derivation
        cdef int32_t slot, found
        if self.lists[hypothesis].best == NOT_YET_KNOWN:
            derivation.hypothesis = hypothesis
            derivation.arc = self.chart.hypotheses[hypothesis].arcs
            for slot in range(MAX_CHILDREN):
                derivation.children[slot] = NOT_YET_KNOWN
            while derivation.arc != NONE:
                self.push(derivation)
                derivation.arc = self.chart.arcs[derivation.arc].next
            found = self.pop(hypothesis)
            self.lists[hypothesis].best = found
        return self.lists[hypothesis].best

    cdef int32_t after(self, int32_t number) except -2 nogil:
        """The next best derivation of the same hypothesis, or NONE."""
        cdef int32_t found
        if self.derivations[number].next == NOT_YET_KNOWN:
            self.push_successors(number)
            found = self.pop(self.derivations[number].hypothesis)
            self.derivations[number].next = found
        return self.derivations[number].next

    cdef int push(self, Derivation derivation) except -1 nogil:
        cdef const Arc *arc = &self.chart.arcs[derivation.arc]
        cdef int32_t slot
        derivation.next = NOT_YET_KNOWN
        derivation.score = arc.score
        for slot in range(self.n_children(derivation.arc)):
            if derivation.children[slot] == NOT_YET_KNOWN:
                derivation.score += self.chart.hypotheses[arc.children[slot]].inside
            else:
                derivation.score += self.derivations[derivation.children[slot]].score
        self.derivations.push_back(derivation)
        count_steps(&self.graph.interrupts, 1)
        return heap_push(&self.heaps, &self.lists[derivation.hypothesis].queue, derivation.score,
                         self.derivations.size() - 1)

    cdef int push_successors(self, int32_t number) except -1 nogil:
        """Changing only the last child that is not its hypothesis's best, and later ones, reaches each once."""
        cdef Derivation derivation = self.derivations[number]
        cdef int32_t slot, child
        for slot in reversed(range(self.n_children(derivation.arc))):
            child = derivation.children[slot]
            derivation.children[slot] = self.after(child)
            if derivation.children[slot] != NONE:
                self.push(derivation)
            derivation.children[slot] = child
            if child != self.lists[self.derivations[child].hypothesis].best:
                break
        return 0

    cdef int32_t pop(self, int32_t hypothesis) except -2 nogil:
        """The best derivation in the hypothesis's queue whose words are new, or NONE."""
        cdef Text child_texts[<int>MAX_CHILDREN]
        cdef int32_t number, slot, child, first
        cdef const Arc *arc
        while self.lists[hypothesis].queue != EMPTY:
            number = heap_pop(&self.heaps, &self.lists[hypothesis].queue).value
            arc = &self.chart.arcs[self.derivations[number].arc]
            for slot in range(self.n_children(self.derivations[number].arc)):
                child = self.derivations[number].children[slot]
                if child == NOT_YET_KNOWN:
                    child = self.best(arc.children[slot])
                    self.derivations[number].children[slot] = child
                child_texts[slot] = self.derivations[child].text
            first = self.offsets[arc.edge]
            self.derivations[number].text = text_of(&self.words[first], self.offsets[arc.edge + 1] - first, child_texts)
            if self.is_new(hypothesis, self.derivations[number].text):
                return number
            self.push_successors(number)
        return NONE

    cdef int spell(self, int32_t number, vector[Node] *forests) except -1 nogil:
        """Appends the derivation's forest, whose items are indices into `rule_words`."""
        cdef const Derivation *derivation = &self.derivations[number]
        cdef int32_t edge = self.chart.arcs[derivation.arc].edge
        cdef int32_t first = self.offsets[edge]
        cdef int32_t size = self.offsets[edge + 1] - first
        cdef int32_t n_children = self.n_children(derivation.arc)
        cdef int32_t items[<int>MAX_TARGET + <int>MAX_FLOATS]
        cdef size_t starts[<int>MAX_CHILDREN + 1]
        cdef Forest children[<int>MAX_CHILDREN]
        cdef int32_t slot, i
        starts[0] = forests.size()
        for slot in range(n_children):
            self.spell(derivation.children[slot], forests)
            starts[slot + 1] = forests.size()
        for slot in range(n_children):
            children[slot] = Forest(forests.data() + starts[slot], starts[slot + 1] - starts[slot])
        for i in range(size):
            items[i] = SLOT_ITEM if self.words[first + i] == SLOT else <int32_t>self.rule_words.size()
            self.rule_words.push_back(RuleWord(edge, i))
        self.filler.fill(Rule(&items[0], &self.heads[first], size), children)
        forests.resize(starts[0])
        forests.insert(forests.end(), self.filler.nodes.begin(), self.filler.nodes.end())
        return count_steps(&self.graph.interrupts, 1 + self.filler.nodes.size() // 8)

    def trees(self):
        """The `Columns` of the translations."""
        cdef TreeColumns out = TreeColumns()
        cdef vector[Node] forest
        cdef Found found
        cdef Writer writer
        cdef Node node
        cdef RuleWord word
        cdef int32_t row, link
        with nogil:
            for found in self.found:
                forest.clear()
                self.rule_words.clear()
                self.spell(found.derivation, &forest)
                start_tree(out, &writer, forest.size())
                for node in forest:
                    word = self.rule_words[node.item]
                    row = self.offsets[word.edge] + word.index
                    add_word(&writer, Word(self.words[row], self.tags[row], self.labels[row], node.head))
                    for link in range(self.link_offsets[word.edge], self.link_offsets[word.edge + 1]):
                        if self.link_targets[link] == word.index:
                            add_link(&writer, self.link_sources[link])
                end_tree(out, &writer)
        return out.arrays()

    cdef int list_arcs(self, int32_t number, vector[int32_t] *arcs) except -1 nogil:
        cdef int32_t slot
        for slot in range(self.n_children(self.derivations[number].arc)):
            self.list_arcs(self.derivations[number].children[slot], arcs)
        arcs.push_back(self.derivations[number].arc)
        return 0

    def scores(self, const double[:, ::1] local_scores):
        """A row for each translation: the scores of its edges, then those of the stateful features, and then the sum of
        `local_scores`, which has a row for each edge."""
        if <size_t>local_scores.shape[0] != self.graph.edges.size():
            raise ValueError("each edge needs a row")
        cdef Py_ssize_t n_own = self.graph.sides.weights.shape[0]
        cdef Py_ssize_t n_stateful = self.chart.scoring.weights.size()
        result = np.zeros((self.found.size(), n_own + n_stateful + local_scores.shape[1]))
        cdef double[:, ::1] out = result
        cdef const double *stateful = self.chart.scoring.scores.data()  # a row for each arc, then for each goal
        cdef vector[int32_t] arcs
        cdef Py_ssize_t arc, ending, column
        cdef size_t i
        with nogil:
            for i in range(self.found.size()):
                arcs.clear()
                self.list_arcs(self.found[i].derivation, &arcs)
                for arc in arcs:
                    self.graph.add_scores(self.chart.arcs[arc].edge, &out[i, 0])
                    for column in range(n_stateful):
                        out[i, n_own + column] += stateful[arc * n_stateful + column]
                    for column in range(local_scores.shape[1]):
                        out[i, n_own + n_stateful + column] += local_scores[self.chart.arcs[arc].edge, column]
                ending = self.chart.arcs.size() + self.found[i].goal
                for column in range(n_stateful):
                    out[i, n_own + column] += stateful[ending * n_stateful + column]
        return result

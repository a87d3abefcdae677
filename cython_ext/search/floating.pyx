"""Step 3 of a search: flexible non-terminals (Nakazawa et al., 2016), the positions that floating subtrees may take.

A floating subtree attaches under the target word that is linked to its source parent. The insertion model scores the
positions there. Its *context* is the target side, linked to the words that it matched.
"""
cimport cython
from libc.math cimport exp
from libc.string cimport memcmp, memset

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport count
from cython_ext.rules.limits cimport MAX_SOURCE, MAX_TARGET
from cython_ext.rules.spans cimport Span
from cython_ext.search.matching cimport SourceSide
from cython_ext.search.ranking cimport Ranked, keep_best, ranked
from cython_ext.search.sides cimport Symbol, TargetSide, write_side

from collections import namedtuple

import numpy as np

Questions = namedtuple("Questions", "contexts trees inserted parents")


@cython.final
cdef class FloatingSubtrees:
    """Applies each target side at each of its matches, if all floating subtrees find a parent in it.

    `questions` has the `Columns` of the contexts and, for each distinct example, its context, the source word that is
    inserted, and the row of its parent. `choose` takes the answers.
    """

    def __cinit__(self, TargetSides sides not None):
        cdef size_t match, i
        cdef int32_t source_side, side
        self.sides = sides
        self.matches = sides.matches
        self.context_trees = TreeColumns()
        with nogil:
            self.last_contexts.assign(self.sides.sides.size(), -1)
            for match in range(self.matches.matches.size()):
                source_side = self.matches.matches[match].source_side
                for side in range(self.sides.first_sides[source_side], self.sides.first_sides[source_side + 1]):
                    self.apply(match, side)
        columns = np.empty((3, self.examples.size()), np.int32)
        cdef int32_t[:, ::1] out = columns
        for i in range(self.examples.size()):
            out[0, i] = self.examples[i].context
            out[1, i] = self.examples[i].inserted
            out[2, i] = self.contexts[self.examples[i].context].first_row + self.examples[i].parent
        self.questions = Questions(self.context_trees.arrays(), *columns)

    cdef int apply(self, int32_t number, int32_t side) except -1 nogil:
        cdef const Match *match = &self.matches.matches[number]
        cdef int32_t parents[<int>MAX_FLOATS]
        cdef Application application
        cdef Example example
        cdef int32_t i
        for i in range(match.n_floating):
            parents[i] = self.target_parent(side, match.anchors[i])
            if parents[i] < 0:
                return 0
        application.match = number
        application.side = side
        example.context = self.number_context(match, side) if match.n_floating else -1
        for i in range(match.n_floating):
            example.inserted = self.matches.spans[match.floating[i]].root
            example.parent = parents[i]
            application.examples[i] = self.number_example(example)
        self.applications.push_back(application)
        return 0

    cdef int32_t number_example(self, Example example) except -1 nogil:
        """A context has few examples, so they are chained and not hashed."""
        cdef Context *context = &self.contexts[example.context]
        cdef int32_t number = context.last_example
        while number >= 0:
            if self.examples[number].inserted == example.inserted and self.examples[number].parent == example.parent:
                return number
            number = self.examples[number].previous
        example.previous = context.last_example
        context.last_example = self.examples.size()
        self.examples.push_back(example)
        return context.last_example

    cdef int32_t target_parent(self, int32_t side, int32_t anchor) noexcept nogil:
        """Of the target words linked to this source symbol, the one nearest the root, then the leftmost; or -1."""
        cdef const Symbol *symbols = &self.sides.symbols[self.sides.sides[side].first_symbol]
        cdef int32_t parent = -1
        cdef int32_t i
        for i in range(self.sides.sides[side].size):
            if symbols[i].links >> anchor & 1 and (parent < 0 or symbols[i].depth < symbols[parent].depth):
                parent = i
        return parent

    cdef int32_t number_context(self, const Match *match, int32_t number) except -1 nogil:
        """In a context a slot is linked too: to its span's root or, if that has several, to its first word."""
        cdef const TargetSide *side = &self.sides.sides[number]
        cdef const SourceSide *source = &self.matches.source_sides[side.source_side]
        cdef int32_t words[<int>MAX_SOURCE]
        cdef const Span *span
        cdef Context context
        cdef int32_t i
        memset(&context, 0, sizeof(Context))
        for i in range(match.n_slots):
            span = &self.matches.spans[match.slots[i]]
            context.slot_words[i] = span.root if span.root >= 0 else span.start
        cdef int32_t known = self.last_contexts[number]
        while known >= 0:
            if not memcmp(self.contexts[known].slot_words, context.slot_words, sizeof(context.slot_words)):
                return known
            known = self.contexts[known].previous
        context.side = number
        context.first_row = count(&self.context_trees.words)
        context.previous = self.last_contexts[number]
        context.last_example = -1
        self.last_contexts[number] = self.contexts.size()
        self.contexts.push_back(context)
        for i in range(source.size):
            words[i] = source.symbols[i] if source.symbols[i] >= 0 else context.slot_words[-1 - source.symbols[i]]
        write_side(self.context_trees, &self.sides.symbols[side.first_symbol], side.size, words)
        return self.last_contexts[number]

    cdef Position position(self, const Example *example, int32_t left, int32_t right, bint is_left) noexcept nogil:
        """The position between two siblings, which are rows of the contexts or -1, on one side of their parent."""
        cdef Context context = self.contexts[example.context]
        cdef const Symbol *symbols = &self.sides.symbols[self.sides.sides[context.side].first_symbol]
        cdef int32_t depth = symbols[example.parent].depth
        cdef int32_t before = example.parent if is_left else example.parent + 1
        if left >= 0:
            before = symbols[left - context.first_row].end
        elif right >= 0:
            before = symbols[right - context.first_row].start
        # Before one symbol, first come the positions that end subtrees, innermost first; then those that begin them.
        cdef int32_t nesting = depth + 1 if is_left else -depth
        return Position(before, example.parent, 2 * (MAX_TARGET + 1) * before + nesting, 0)

    def choose(self, examples, const double[::1] log_probabilities, settings):
        """Keeps the positions that the `SearchSettings` search, of the `Examples` made from `questions`."""
        cdef const int32_t[::1] offsets = examples.offsets
        cdef const int32_t[::1] lefts = examples.before
        cdef const int32_t[::1] rights = examples.after
        cdef const int32_t[::1] source_distances = examples.source_distance
        cdef const int32_t[::1] target_distances = examples.target_distance
        cdef bint is_glue = settings.insertion == "glue"
        cdef size_t most = MAX_TARGET + 1 if settings.insertion == "all" else min(settings.positions, MAX_TARGET + 1)
        cdef double least_probability = settings.least_probability
        cdef vector[Ranked] ranking
        cdef Position position
        cdef size_t example, rank
        cdef int32_t row
        require(<size_t>len(examples) == self.examples.size() and log_probabilities.shape[0] == lefts.shape[0]
                and self.first_positions.empty(), "these are not the answers")
        with nogil:
            for example in range(self.examples.size()):
                self.first_positions.push_back(self.positions.size())
                ranking.clear()
                if is_glue:  # outermost, on the side where it stood in the source
                    row = offsets[example] if source_distances[example] > 0 else offsets[example + 1] - 1
                    ranking.push_back(ranked(0, row))
                else:
                    for row in range(offsets[example], offsets[example + 1]):
                        ranking.push_back(ranked(log_probabilities[row], row))
                    keep_best(&ranking, most)
                for rank in range(ranking.size()):
                    row = ranking[rank].second
                    if rank and least_probability > 0 and exp(log_probabilities[row]) < least_probability:
                        break
                    position = self.position(&self.examples[example], lefts[row], rights[row],
                                             target_distances[row] > 0)
                    position.log_probability = log_probabilities[row]
                    self.positions.push_back(position)
            self.first_positions.push_back(self.positions.size())

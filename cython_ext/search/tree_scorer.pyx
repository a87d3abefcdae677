"""Dependency language models in a search.

A hypothesis's state numbers its *top*: the words down to the depth whose events still lack an ancestor, or may get
another sibling. So equal states have equal futures, and the events come from the extractor that scores finished trees.
"""
cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset
from libcpp.vector cimport vector

from cython_ext.containers.checks cimport require, require_ids
from cython_ext.containers.interning cimport Sequences
from cython_ext.containers.memo cimport Events, Memo
from cython_ext.containers.pools cimport count, ints
from cython_ext.search.forests cimport NO_HEAD, Forest, Node, Rule, SlotFiller
from cython_ext.search.scorer cimport SLOT_ITEM, Batch, CompiledScorer, Output, RuleItems
from cython_ext.trees.events cimport LABEL_MODEL, MAX_PARTS, TOP, WORD_MODEL, Extractor, Tree

cdef enum:  # the sums of a hypothesis
    SETTLED, ESTIMATE, N_SUMS

cdef enum:
    INTS_PER_NODE = 3
    KEPT_STEPS = 2_000   # equal steps are mostly of one span, and a small table stays in the processor's cache
    ALL_KNOWN = 1 << 30  # the depth of anything in a finished translation


cdef int32_t NO_GROUP = -1


cdef struct Step:  # a rule with a top in each slot. Many hypotheses take the same, since they differ only deeper down
    int32_t state
    double scores[<int>MAX_PARTS]


@cython.final
cdef class TreeScorer(CompiledScorer):
    """Events within the top are an estimate, with a null symbol in each slot that is not known yet."""

    cdef const int32_t[::1] heads, labels, inputs, targets, label_inputs, label_targets, slot_depths, nulls
    cdef const double[::1] shares
    cdef int32_t root_label
    cdef int32_t top_depth
    cdef Extractor extractor
    cdef Memo word_memo, label_memo
    cdef Sequences tops, step_numbers
    cdef vector[Step] steps
    cdef vector[double] top_estimates  # [tops, parts]
    cdef SlotFiller filler
    cdef vector[Forest] children
    cdef vector[Node] top
    cdef vector[int32_t] places, columns, key, batch_steps
    cdef vector[double] sums  # [parts, new steps or finished hypotheses, N_SUMS]

    def __init__(self, RuleItems rules not None, heads, items, Extractor extractor not None, memos):
        """`heads` are those of the rules' words, `items` is an `rdlm.search.Items`, and each part has a memo."""
        cdef Py_ssize_t part
        self.rules = rules
        self.heads = heads
        self.labels = items.labels
        self.inputs = items.ids.word_inputs
        self.targets = items.ids.word_targets
        self.label_inputs = items.ids.label_inputs
        self.label_targets = items.ids.label_targets
        self.shares = items.shares
        self.root_label = items.root_label
        self.slot_depths = items.slot_depths
        self.nulls = items.nulls
        self.extractor = extractor
        self.word_memo = memos[0]
        self.label_memo = memos[len(memos) - 1]
        cdef Py_ssize_t n_symbols = min(self.label_inputs.shape[0], self.label_targets.shape[0])
        require(len(rules.first_rows) == self.labels.shape[0] == self.inputs.shape[0] == self.targets.shape[0]
                == self.shares.shape[0] and len(heads) == rules.items.shape[0], "shapes differ")
        require_ids(&self.labels[0], self.labels.shape[0], n_symbols)
        require_ids(&self.root_label, 1, n_symbols)
        require(len(memos) == extractor.n_parts, "each part needs a memo")
        for part in range(extractor.n_parts):
            require(memos[part].width == extractor.events[part].width
                    <= min(self.slot_depths.shape[0], self.nulls.shape[0]) + 1, "the networks do not fit the events")
        self.top_depth = max(max(items.slot_depths) - 1, 1)
        self.state_width = 1
        self.tops = Sequences()
        self.step_numbers = Sequences()
        self.filler = SlotFiller()

    cdef int find_top(self, int32_t state, Forest *top) except -1 nogil:
        if not 0 <= state < self.tops.size:
            raise ValueError("no hypothesis has this state")
        top[0] = Forest(<const Node *>self.tops.get(state), self.tops.length(state) // INTS_PER_NODE)
        return 0

    cdef int32_t number_top(self, Forest forest) except -1 nogil:
        cdef int32_t i
        cdef int32_t size = 0
        cdef Node node
        self.places.resize(forest.size)
        self.top.resize(forest.size)
        for i in range(forest.size):
            self.places[i] = size
            size += forest.nodes[i].depth <= self.top_depth
        for i in range(forest.size):
            node = forest.nodes[i]
            if node.depth <= self.top_depth:
                if node.head != NO_HEAD:
                    node.head = self.places[node.head]
                self.top[self.places[i]] = node
        return self.tops.number(<int32_t *>self.top.data(), size * INTS_PER_NODE)

    cdef int read(self, Forest forest, bint is_finished) except -1 nogil:
        """Gives the forest to the extractor. The roots of a finished one go under a group."""
        cdef int32_t n = forest.size
        cdef int32_t i, item
        self.columns.resize(5 * n)
        cdef int32_t *heads = self.columns.data()
        cdef int32_t *labels = heads + n
        cdef int32_t *inputs = labels + n
        cdef int32_t *targets = inputs + n
        cdef int32_t *groups = targets + n
        for i in range(n):
            item = forest.nodes[i].item
            heads[i] = forest.nodes[i].head
            labels[i] = self.labels[item]
            inputs[i] = self.inputs[item]
            targets[i] = self.targets[item]
            groups[i] = 0 if heads[i] == NO_HEAD else NO_GROUP
        cdef Tree tree = Tree(
            first_owner=0, n_words=n, heads=heads, labels=labels, inputs=inputs, targets=targets,
            n_groups=is_finished and n > 0, groups=groups, group_labels=&self.root_label, group_parents=&NO_GROUP,
            label_inputs=&self.label_inputs[0], label_targets=&self.label_targets[0])
        return self.extractor.read(&tree)

    cdef int add_events(self, int32_t node, bint of_root, int32_t depth, int32_t owner) except -1 nogil:
        """Adds the events of a root itself, or of a node's dependents, which lie at this depth."""
        cdef Py_ssize_t firsts[<int>MAX_PARTS]
        cdef Py_ssize_t part, event, end, slot
        cdef Events *events
        for part in range(self.extractor.n_parts):
            firsts[part] = count(&self.extractor.events[part].owners)
        if of_root:
            self.extractor.add_root(node)
        else:
            self.extractor.add_dependents(node)
        for part in range(self.extractor.n_parts):
            events = &self.extractor.events[part]
            end = count(&events.owners)
            for event in range(firsts[part], end):
                ints(&events.owners)[event] = owner
            if depth > self.top_depth:
                continue
            for slot in range(events.width - 1):
                if depth < self.slot_depths[slot]:
                    for event in range(firsts[part], end):
                        ints(&events.rows)[event * events.width + slot] = self.nulls[slot]
        return 0

    cdef int add_up(self, Py_ssize_t n) except -1 nogil:
        self.sums.assign(self.extractor.n_parts * n * N_SUMS, 0)
        self.word_memo.add_up(&self.extractor.events[<int>WORD_MODEL], self.sums.data())
        if self.extractor.n_parts > LABEL_MODEL:
            self.label_memo.add_up(&self.extractor.events[<int>LABEL_MODEL], self.sums.data() + n * N_SUMS)
        return 0

    cdef int32_t number_step(self, Rule rule, const int32_t *child_states) except -1 nogil:
        cdef int32_t i
        self.key.resize(2 * rule.size)
        for i in range(rule.size):
            self.key[2 * i] = rule.heads[i]
            if rule.items[i] == SLOT_ITEM:
                self.key[2 * i + 1] = ~child_states[0]
                child_states += 1
            else:
                self.key[2 * i + 1] = rule.items[i]
        return self.step_numbers.number(self.key.data(), 2 * rule.size)

    cdef int add_step(self, Rule rule, const int32_t *child_states, int32_t number) except -1 nogil:
        """Adds the events that the step settles and, if its top is new, those of the top. They count under `number`."""
        cdef int32_t n_tops = self.tops.size
        cdef Step step
        cdef int32_t i, depth
        cdef Forest child
        self.children.clear()
        memset(&step, 0, sizeof(Step))
        for i in range(rule.size):
            if rule.items[i] != SLOT_ITEM:
                step.scores[<int>WORD_MODEL] += self.shares[rule.items[i]]
                continue
            self.find_top(child_states[self.children.size()], &child)
            if not child.size:
                raise ValueError("a child is empty")
            self.children.push_back(child)
        self.filler.fill(rule, self.children.data())
        cdef Forest forest = Forest(self.filler.nodes.data(), self.filler.nodes.size())
        step.state = self.number_top(forest)
        self.steps.push_back(step)
        cdef bint is_new = step.state == n_tops
        self.read(forest, False)
        for i in range(forest.size):
            depth = forest.nodes[i].depth
            if depth == 0 and is_new:
                self.add_events(i, True, 0, N_SUMS * number + ESTIMATE)
            if self.filler.child_depths[i] == self.top_depth:
                continue  # its dependents were settled, and cut off, in the child
            if depth >= self.top_depth:
                self.add_events(i, False, depth + 1, N_SUMS * number + SETTLED)
            elif is_new:
                self.add_events(i, False, depth + 1, N_SUMS * number + ESTIMATE)
        return 0

    cdef int score_steps(self, Py_ssize_t first) except -1 nogil:
        """Completes the steps from this one on, and the estimates of their tops."""
        cdef Py_ssize_t n = self.steps.size() - first
        cdef Py_ssize_t n_parts = self.extractor.n_parts
        cdef Py_ssize_t i, part
        cdef Step *step
        cdef bint is_new
        self.add_up(n)
        for i in range(n):
            step = &self.steps[first + i]
            is_new = step.state * n_parts == <Py_ssize_t>self.top_estimates.size()
            for part in range(n_parts):
                step.scores[part] += self.sums[(part * n + i) * N_SUMS + SETTLED]
                if is_new:
                    self.top_estimates.push_back(self.sums[(part * n + i) * N_SUMS + ESTIMATE])
        return 0

    cdef int extend_batch(self, const Batch *batch, Output *out) except -1 nogil:
        cdef Py_ssize_t n_parts = self.extractor.n_parts
        cdef Py_ssize_t i, part
        cdef int32_t first
        cdef const Step *step
        cdef Rule rule
        if out.n_scores != n_parts:
            raise ValueError("each part has one score")
        if self.steps.size() > KEPT_STEPS:
            self.steps.clear()
            self.step_numbers.clear()
        cdef Py_ssize_t n_scored = self.steps.size()
        self.batch_steps.resize(batch.size)
        for i in range(batch.size):
            first = self.rules.offsets[batch.rules[i]]
            rule = Rule(&self.rules.items[first], &self.heads[first], self.rules.offsets[batch.rules[i] + 1] - first)
            self.batch_steps[i] = self.number_step(rule, batch.child_states + batch.offsets[i])
            if <size_t>self.batch_steps[i] == self.steps.size():
                self.add_step(rule, batch.child_states + batch.offsets[i], self.steps.size() - n_scored)
        self.score_steps(n_scored)
        for i in range(batch.size):
            step = &self.steps.at(self.batch_steps[i])
            out.states[i] = step.state
            for part in range(n_parts):
                out.scores[i * n_parts + part] = step.scores[part]
                out.estimates[i * n_parts + part] = self.top_estimates.at(step.state * n_parts + part)
        return 0

    cdef int finish_batch(self, Py_ssize_t n, Output *out) except -1 nogil:
        cdef Py_ssize_t i, part
        cdef int32_t node
        cdef Forest top
        if out.n_scores != self.extractor.n_parts:
            raise ValueError("each part has one score")
        for i in range(n):
            self.find_top(out.states[i], &top)
            self.read(top, True)
            for node in range(self.extractor.n_nodes):
                if self.extractor.nodes[node].parent == TOP:
                    self.add_events(node, True, ALL_KNOWN, N_SUMS * i + SETTLED)
                if node >= top.size or top.nodes[node].depth < self.top_depth:
                    self.add_events(node, False, ALL_KNOWN, N_SUMS * i + SETTLED)
        self.add_up(n)
        for i in range(n):
            for part in range(out.n_scores):
                out.scores[i * out.n_scores + part] += self.sums[(part * n + i) * N_SUMS + SETTLED]
        return 0

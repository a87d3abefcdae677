"""Projective trees to the events of dependency language models.

A node is a word or, after the words, a group: a node with no head word. Each has a list of entries, which are
its child nodes and a marker for each of its own words, in sentence order.
"""
cimport cython

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.checks cimport require
from cython_ext.containers.memo cimport add_event, release_events
from cython_ext.containers.pools cimport claim, release, reserve
from cython_ext.containers.views cimport View, ints

cdef enum:
    UNATTACHED = -2
    MOST_PER_NODE = 4  # label events: its own, and three markers among its entries


cdef inline const int32_t *column(array, Py_ssize_t n) except? NULL:
    cdef View view = ints(array, 1)
    require(n < 0 or view.shape[0] == n, "one id per word is needed")
    return view.ints


cdef class Extractor:
    """Reads a tree, and then adds the events of one root or of one node's dependents at a time, as a subclass defines
    them. For one thread at a time."""

    def __dealloc__(self):
        for part in range(MAX_PARTS):
            release_events(&self.events[part])
        release(&self.node_pool)
        release(&self.entry_pool)
        release(&self.scratch)

    cdef int add_root(self, int32_t node) except -1 nogil:
        raise NotImplementedError

    cdef int add_dependents(self, int32_t node) except -1 nogil:
        raise NotImplementedError

    @cython.final
    cdef inline void append(self, int32_t parent, int32_t node) noexcept nogil:
        self.entries[self.n_entries] = Entry(node, -1)
        if self.nodes[parent].first < 0:
            self.nodes[parent].first = self.n_entries
        else:
            self.entries[self.nodes[parent].last].next = self.n_entries
        self.nodes[parent].last = self.n_entries
        self.n_entries += 1

    cdef int read(self, const Tree *tree) except -1 nogil:
        """Makes the tree's nodes and their entries."""
        cdef int32_t n_words = tree.n_words
        cdef int32_t n_groups = tree.n_groups if self.sees_groups else 0
        cdef int32_t word, node, label, group, parent
        cdef int32_t below = 0  # the nearest word at or below the node
        cdef Item item
        self.n_nodes = n_words + n_groups
        self.n_entries = 0
        reserve(&self.node_pool, self.n_nodes * sizeof(Node))
        reserve(&self.entry_pool, 2 * self.n_nodes * sizeof(Entry))
        self.nodes = <Node *>self.node_pool.data
        self.entries = <Entry *>self.entry_pool.data
        for word in range(n_words):
            label = tree.labels[word]
            item = Item(tree.inputs[word], tree.label_inputs[label] if label else self.no_label,
                        tree.label_targets[label], tree.targets[word], tree.first_owner + word)
            self.nodes[word] = Node(item, UNATTACHED, -1, -1)
        for group in range(n_groups):
            label = tree.group_labels[group]
            item = Item(self.no_word, tree.label_inputs[label], tree.label_targets[label], -1, -1)
            self.nodes[n_words + group] = Node(item, UNATTACHED, -1, -1)
        # Going left to right, a node is reached first through its leftmost word: siblings come in order.
        for word in range(n_words):
            node = word if tree.labels[word] else tree.heads[word]
            if node < 0:
                self.nodes[word].parent = TOP
                continue
            self.append(node, -1)
            while node != TOP and self.nodes[node].parent == UNATTACHED:
                if node < n_words:
                    below = node
                    group = tree.groups[node] if n_groups else -1
                else:
                    self.nodes[node].item.owner = tree.first_owner + below
                    group = tree.group_parents[node - n_words]
                parent = n_words + group if group >= 0 else tree.heads[below]
                self.nodes[node].parent = parent
                if parent != TOP:
                    self.append(parent, node)
                node = parent
        return 0

    cdef int add_tree(self, const Tree *tree) except -1 nogil:
        cdef int32_t node
        self.read(tree)
        for node in range(self.n_nodes):
            if self.nodes[node].parent == TOP:
                self.add_root(node)
            self.add_dependents(node)
        return 0

    def extract(self, trees, word_inputs, word_targets, label_inputs, label_targets):
        """For each part of the model, its events [n, slots + 1] and the word that each counts under.

        The first two arrays have the id of each word of `trees`, the others that of each symbol as a label.
        """
        cdef View sentences = ints(trees.offsets, 1)
        cdef Py_ssize_t n_trees = sentences.shape[0] - 1
        cdef Py_ssize_t n_words = sentences.ints[n_trees]
        cdef const int32_t *group_offsets = column(trees.group_offsets, n_trees + 1)
        cdef Py_ssize_t i, most
        cdef Tree tree
        tree.first_owner = 0
        tree.heads = column(trees.heads, n_words)
        tree.labels = column(trees.labels, n_words)
        tree.groups = column(trees.groups, n_words)
        tree.inputs = column(word_inputs, n_words)
        tree.targets = column(word_targets, n_words)
        tree.group_labels = column(trees.group_labels, -1)
        tree.group_parents = column(trees.group_parents, -1)
        tree.label_inputs = column(label_inputs, -1)
        tree.label_targets = column(label_targets, -1)
        for i in range(self.n_parts):
            most = 1 + (n_words if i == WORD_MODEL else MOST_PER_NODE * (n_words + group_offsets[n_trees]))
            reserve(&self.events[i].rows, most * self.events[i].width * sizeof(int32_t))
            reserve(&self.events[i].owners, most * sizeof(int32_t))
        with nogil:
            for i in range(n_trees):
                tree.n_words = sentences.ints[i + 1] - sentences.ints[i]
                tree.n_groups = group_offsets[i + 1] - group_offsets[i]
                self.add_tree(&tree)
                move_to_next(&tree)
        parts = []
        for i in range(self.n_parts):
            rows = hand_over(&self.events[i].rows).reshape(-1, self.events[i].width)
            parts.append((rows, hand_over(&self.events[i].owners)))
        return parts


cdef inline void move_to_next(Tree *tree) noexcept nogil:
    tree.first_owner += tree.n_words
    tree.heads += tree.n_words
    tree.labels += tree.n_words
    tree.groups += tree.n_words
    tree.inputs += tree.n_words
    tree.targets += tree.n_words
    tree.group_labels += tree.n_groups
    tree.group_parents += tree.n_groups


cdef struct Source:  # of a slot: where its id lies for a family's first member, and how far on for each next one
    int32_t offset
    int32_t step


cdef inline Item marker_item(tuple ids) except *:
    return Item(ids[0], ids[1], ids[2], -1, -1)


@cython.final
cdef class ContextExtractor(Extractor):
    """The events of Sennrich (2015). Their slots are given, as in `rdlm.events.Slot`.

    A *family* is laid out as items: the ancestors from the parent upwards, padding, the members, and padding again.
    """

    cdef int32_t left, right, up
    cdef Item start, stop, root, head
    cdef Pool sources[<int>MAX_PARTS]

    def __init__(self, slots_by_part, markers, int32_t no_word, int32_t no_label):
        """The parts are the word model and, if there is one, the label model. `markers` has the word, label and
        predicted label of the start, stop, root and head markers. A group has `no_word`, and a bare word `no_label`."""
        cdef int32_t part, across, up, item
        cdef Source *source
        require(1 <= len(slots_by_part) <= MAX_PARTS, "a model has one or two parts")
        self.n_parts = len(slots_by_part)
        self.sees_groups = True
        self.no_word = no_word
        self.no_label = no_label
        self.start = marker_item(markers[0])
        self.stop = marker_item(markers[1])
        self.root = marker_item(markers[2])
        self.head = marker_item(markers[3])
        for slots in slots_by_part:
            for _, across, up in slots:
                self.left = max(self.left, -across)
                self.right = max(self.right, across)
                self.up = max(self.up, up)
        for part, slots in enumerate(slots_by_part):
            self.events[part].width = len(slots) + 1
            for is_label, across, up in slots:
                item = up - 1 if up > 0 else self.up + self.left + across
                source = <Source *>claim(&self.sources[part], sizeof(Source))
                source.offset = item * (sizeof(Item) // sizeof(int32_t)) + bool(is_label)
                source.step = 0 if up > 0 else sizeof(Item) // sizeof(int32_t)

    def __dealloc__(self):
        for part in range(MAX_PARTS):
            release(&self.sources[part])

    cdef inline Item *start_family(self, int32_t parent) except NULL nogil:
        """Lays out what comes before the members, and returns the place of the first."""
        cdef int32_t i
        reserve(&self.scratch, (self.up + self.left + self.n_entries + 3 + self.right) * sizeof(Item))
        cdef Item *items = <Item *>self.scratch.data
        for i in range(self.up):
            if parent == TOP:
                items[i] = self.root
            else:
                items[i] = self.nodes[parent].item
                parent = self.nodes[parent].parent
        for i in range(self.left):
            items[self.up + i] = self.start
        return items + self.up + self.left

    cdef inline int predict(self, int part, int32_t member, int32_t target, int32_t owner) except -1 nogil:
        cdef const Source *sources = <Source *>self.sources[part].data
        cdef const int32_t *family = <int32_t *>self.scratch.data
        cdef Py_ssize_t n_slots = self.events[part].width - 1
        cdef int32_t *row = add_event(&self.events[part], owner)
        cdef Py_ssize_t slot
        for slot in range(n_slots):
            row[slot] = family[sources[slot].offset + member * sources[slot].step]
        row[n_slots] = target
        return 0

    cdef inline int end_family(self, Item *members, int32_t n_members, bint with_labels) except -1 nogil:
        cdef int32_t i
        for i in range(self.right):
            members[n_members + i] = self.stop
        for i in range(n_members):
            if with_labels and self.n_parts > LABEL_MODEL:
                self.predict(LABEL_MODEL, i, members[i].label_target, members[i].owner)
            if members[i].word_target >= 0:
                self.predict(WORD_MODEL, i, members[i].word_target, members[i].owner)
        return 0

    cdef int add_root(self, int32_t node) except -1 nogil:
        cdef Item *members = self.start_family(TOP)
        members[0] = self.nodes[node].item
        return self.end_family(members, 1, self.nodes[node].first >= 0)  # a bare word has no entries and no label

    cdef int add_dependents(self, int32_t node) except -1 nogil:
        cdef int32_t entry = self.nodes[node].first
        cdef int32_t n_members = 0
        cdef int32_t child
        if entry < 0:
            return 0
        cdef Item *members = self.start_family(node)
        self.start.owner = self.stop.owner = self.head.owner = self.nodes[node].item.owner
        if self.right:
            members[n_members] = self.start
            n_members += 1
        while entry >= 0:
            child = self.entries[entry].node
            members[n_members] = self.head if child < 0 else self.nodes[child].item
            n_members += 1
            entry = self.entries[entry].next
        if self.left:
            members[n_members] = self.stop
            n_members += 1
        return self.end_family(members, n_members, True)


cdef struct ShenMarkers:
    int32_t start      # in place of an earlier dependent
    int32_t root_head  # the head of a root
    int32_t far_head   # in place of a head from which two dependents stand between
    int32_t left_side
    int32_t root_side
    int32_t right_side


@cython.final
cdef class ShenExtractor(Extractor):
    """Rows of (second-last dependent, last dependent, head, side, word), going outwards from each head.

    The context is a trigram's: the head drops out once two dependents stand between. A root has only padding.
    """

    cdef ShenMarkers markers

    def __init__(self, ShenMarkers markers):
        self.markers = markers
        self.n_parts = 1
        self.events[<int>WORD_MODEL].width = 5

    cdef int add_side(self, const int32_t *nodes, int32_t n, int32_t step, int32_t head, int32_t side) except -1 nogil:
        cdef int32_t second_last = self.markers.start
        cdef int32_t last = self.markers.start
        cdef int32_t rank
        cdef int32_t *row
        cdef const Item *item
        for rank in range(n):
            item = &self.nodes[nodes[rank * step]].item
            row = add_event(&self.events[<int>WORD_MODEL], item.owner)
            row[0] = second_last
            row[1] = last
            row[2] = head if rank < 2 else self.markers.far_head
            row[3] = side
            row[4] = item.word_target
            second_last = last
            last = item.word
        return 0

    cdef int add_root(self, int32_t node) except -1 nogil:
        return self.add_side(&node, 1, 1, self.markers.root_head, self.markers.root_side)

    cdef int add_dependents(self, int32_t node) except -1 nogil:
        cdef int32_t entry = self.nodes[node].first
        cdef int32_t head = self.nodes[node].item.word
        cdef int32_t n = 0
        cdef int32_t n_left = 0
        reserve(&self.scratch, (self.n_entries + 1) * sizeof(int32_t))
        cdef int32_t *dependents = <int32_t *>self.scratch.data
        while entry >= 0:
            if self.entries[entry].node >= 0:
                dependents[n] = self.entries[entry].node
                n_left += dependents[n] < node
                n += 1
            entry = self.entries[entry].next
        self.add_side(dependents + n_left - 1, n_left, -1, head, self.markers.left_side)
        return self.add_side(dependents + n_left, n - n_left, 1, head, self.markers.right_side)

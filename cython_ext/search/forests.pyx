"""Filling the slots of a rule with forests."""
cimport cython

from cython_ext.search.scorer cimport SLOT_ITEM


@cython.final
cdef class SlotFiller:
    """A child's roots hang from its slot's head. What hangs from a slot hangs from the child's nearest root."""

    cdef inline int append(self, Forest forest, bint is_child) except -1 nogil:
        cdef int32_t start = self.nodes.size()
        cdef Part part = Part(start, start + forest.size, -1, -1)
        cdef Node node
        cdef int32_t i
        for i in range(forest.size):
            node = forest.nodes[i]
            if node.head == NO_HEAD:
                part.last_root = start + i
                if part.first_root < 0:
                    part.first_root = start + i
            else:
                node.head += start
            self.nodes.push_back(node)
            self.child_depths.push_back(node.depth if is_child else OWN_WORD)
        self.parts.push_back(part)
        return 0

    cdef int fill(self, Rule rule, const Forest *children) except -1 nogil:
        """Sets `nodes` to the rule with one child, which is not empty, in each slot."""
        cdef int32_t symbol, head, new_head, depth, i
        cdef Node word
        self.nodes.clear()
        self.child_depths.clear()
        self.parts.clear()
        for symbol in range(rule.size):
            if rule.items[symbol] == SLOT_ITEM:
                self.append(children[0], True)
                children += 1
            else:
                word = Node(rule.items[symbol], NO_HEAD, 0)
                self.append(Forest(&word, 1), False)
        for symbol in range(rule.size):
            head = rule.heads[symbol]
            if head == NO_HEAD:
                continue
            new_head = self.parts[head].last_root if head < symbol else self.parts[head].first_root
            depth = 0
            while head != NO_HEAD:
                head = rule.heads[head]
                depth += 1
            for i in range(self.parts[symbol].start, self.parts[symbol].end):
                if self.nodes[i].head == NO_HEAD:
                    self.nodes[i].head = new_head
                self.nodes[i].depth += depth
        return 0

"""Events as two halves of a context and a target. Halves repeat far more often than events do, so a network sums
the rows of each half once, and then needs only two rows for an event."""
cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport claim, count, ints as pool_ints, push, release
from cython_ext.containers.rows cimport STRETCH
from cython_ext.containers.views cimport ints

import numpy as np

cdef object empty = np.empty, zeros = np.zeros, int32 = np.int32

cdef enum:
    STEP = 256  # events whose new halves are summed together, and are still in a near cache when they are used
    SORTED_FROM = 20_000  # events
    KINDS = 1 << 16


@cython.final
cdef class Plan:
    """How to score some events, in steps that each sum the halves that they are first to need. A half's place is
    given to another after its last use. `keys` has slot * inputs + id for the ids of all first halves, then for
    those of all second halves. If there are `ranks`, the events are in another order, and those are their indices."""

    def __dealloc__(self):
        for half in range(2):
            release(&self.places[half])
            release(&self.half_keys[half])
        release(&self.uses)
        release(&self.steps)


@cython.final
cdef class EventSet:
    """Gives equal events one number, counting from 0. Slots `start` to `stop` are an event's second half, and the
    others its first. For one thread at a time."""

    def __cinit__(self, Py_ssize_t slots, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n_inputs, Py_ssize_t n_outputs):
        require(0 <= start <= stop <= slots and slots * n_inputs < 1 << 31, "the halves do not fit the slots")
        self.slots = slots
        self.start = start
        self.stop = stop
        self.n_inputs = n_inputs
        self.n_outputs = n_outputs
        self.firsts = RowSet(slots - (stop - start))
        self.seconds = RowSet(stop - start)
        self.events = RowSet(3)

    def __dealloc__(self):
        release(&self.lives[0])
        release(&self.lives[1])
        release(&self.scratch)

    cdef inline Py_ssize_t slot(self, int half, Py_ssize_t j) noexcept nogil:
        return self.start + j if half else j if j < self.start else j + self.stop - self.start

    cdef inline const int32_t *ids(self, int half, int32_t number) noexcept nogil:
        return self.seconds.get(number) if half else self.firsts.get(number)

    cdef inline Py_ssize_t width(self, int half) noexcept nogil:
        return self.seconds.width if half else self.firsts.width

    cdef inline Life *life(self, int half, const Use *use) noexcept nogil:
        return <Life *>self.lives[half].data + use.halves[half]

    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil:
        """Numbers the rows of [n, slots + 1]."""
        cdef Py_ssize_t stride = self.slots + 1
        cdef Py_ssize_t i, j, slot, some, width
        cdef int32_t half_numbers[STRETCH]
        cdef Use uses[STRETCH]
        cdef int half
        self.scratch.used = 0
        cdef int32_t *ids = <int32_t *>claim(&self.scratch, min(n, STRETCH) * self.slots * sizeof(int32_t))
        while n:
            some = min(n, STRETCH)
            for half in range(2):
                width = self.width(half)
                for j in range(width):
                    slot = self.slot(half, j)
                    for i in range(some):
                        ids[i * width + j] = events[i * stride + slot]
                if half:
                    self.seconds.number(ids, some, half_numbers)
                else:
                    self.firsts.number(ids, some, half_numbers)
                for i in range(some):
                    uses[i].halves[half] = half_numbers[i]
                    uses[i].target = events[i * stride + self.slots]
            self.events.number(<int32_t *>uses, some, numbers)
            events += some * stride
            numbers += some
            n -= some
        return 0

    def rows(self, Py_ssize_t first):
        """The events from number `first` on, as they were added."""
        require(0 <= first <= self.events.size, "no event has this number")
        result = empty((self.events.size - first, self.slots + 1), int32)
        cdef int32_t *row = ints(result, 2).ints
        cdef const Use *use
        cdef Py_ssize_t i, j
        cdef int half
        with nogil:
            for i in range(first, self.events.size):
                use = <Use *>self.events.get(i)
                for half in range(2):
                    for j in range(self.width(half)):
                        row[self.slot(half, j)] = self.ids(half, use.halves[half])[j]
                row[self.slots] = use.target
                row += self.slots + 1
        return result

    cdef int place(self, Plan plan, int half, const Use *use) except -1 nogil:
        """Has a half summed into a free place, of which `scratch` is a stack."""
        cdef int32_t *keys = <int32_t *>claim(&plan.half_keys[half], self.width(half) * sizeof(int32_t))
        cdef const int32_t *ids = self.ids(half, use.halves[half])
        cdef Py_ssize_t j
        for j in range(self.width(half)):
            if <uint32_t>ids[j] >= self.n_inputs:
                raise ValueError("an id is out of range")
            keys[j] = self.slot(half, j) * self.n_inputs + ids[j]
        if not self.scratch.used:
            plan.n_places += 1
            push(&self.scratch, plan.n_places)
        self.scratch.used -= sizeof(int32_t)
        self.life(half, use).place = pool_ints(&self.scratch)[count(&self.scratch)]
        return push(&plan.places[half], self.life(half, use).place - 1)

    cdef object sort(self, Use *out, Py_ssize_t first):
        """Writes the events from number `first` on, bringing together those that share the middle id of their second
        half: its rows and halves are then at hand. Returns each one's new index."""
        cdef const Use *events = <Use *>self.events.get(first)
        cdef Py_ssize_t n = self.events.size - first
        cdef Py_ssize_t column = (self.width(1) - 1) // 2
        cdef Py_ssize_t i, kind
        rank_array = empty(n, int32)
        start_array = zeros(KINDS + 1, int32)
        cdef int32_t *ranks = ints(rank_array, 1).ints
        cdef int32_t *starts = ints(start_array, 1).ints
        with nogil:
            for i in range(n):
                ranks[i] = self.ids(1, events[i].halves[1])[column] & (KINDS - 1)
                starts[ranks[i] + 1] += 1
            for kind in range(KINDS):
                starts[kind + 1] += starts[kind]
            for i in range(n):
                kind = ranks[i]
                ranks[i] = starts[kind]
                out[starts[kind]] = events[i]
                starts[kind] += 1
        return rank_array

    cdef int add_step(self, Plan plan, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
        """Places the halves that these events of the plan are first to use, and frees those that they are last to."""
        cdef Use *uses = <Use *>plan.uses.data + first
        cdef Use events[STEP]  # the same, while the numbers of their halves make way for places
        cdef Life *life
        cdef Py_ssize_t i
        cdef int half
        memcpy(events, uses, (end - first) * sizeof(Use))
        for i in range(end - first):
            for half in range(2):
                if not self.life(half, events + i).place:
                    self.place(plan, half, events + i)
                uses[i].halves[half] = self.life(half, events + i).place - 1
        for i in range(end - first):
            for half in range(2):
                life = self.life(half, events + i)
                if life.last == first + i:
                    push(&self.scratch, life.place)
        cdef Step *step = <Step *>claim(&plan.steps, sizeof(Step))
        step.events = end
        for half in range(2):
            step.halves[half] = count(&plan.places[half])
        return 0

    cdef int copy_events(self, Plan plan, Py_ssize_t first) except -1 nogil:
        """Starts the plan afresh, with the events from number `first` on."""
        plan.size = self.events.size - first
        plan.uses.used = 0
        cdef void *uses = claim(&plan.uses, plan.size * sizeof(Use))
        if plan.size:
            memcpy(uses, self.events.get(first), plan.size * sizeof(Use))
        return 0

    cdef int schedule(self, Plan plan) except -1 nogil:
        """Divides the plan's events into steps. All its keys end up in `half_keys[0]`."""
        cdef const Use *uses = <Use *>plan.uses.data
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t i
        cdef int half
        plan.n_outputs = self.n_outputs
        plan.n_places = 0
        plan.steps.used = 0
        self.scratch.used = 0
        for half in range(2):
            plan.widths[half] = self.width(half)
            plan.places[half].used = 0
            plan.half_keys[half].used = 0
            self.lives[half].used = 0
            claim(&self.lives[half], (self.seconds.size if half else self.firsts.size) * sizeof(Life))
        for i in range(plan.size):
            if <uint32_t>uses[i].target >= self.n_outputs:
                raise ValueError("an id is out of range")
            for half in range(2):
                self.life(half, uses + i)[0] = Life(i, 0)
        while first < plan.size:
            self.add_step(plan, first, min(first + STEP, plan.size))
            first += STEP
        cdef Pool *seconds = &plan.half_keys[1]
        if seconds.used:
            memcpy(claim(&plan.half_keys[0], seconds.used), seconds.data, seconds.used)
        plan.n_keys = count(&plan.half_keys[0])
        return 0

    def plan(self, Py_ssize_t first):
        """For the events from number `first` on."""
        require(0 <= first <= self.events.size, "no event has this number")
        cdef Plan plan = Plan()
        if self.events.size - first >= SORTED_FROM and self.width(1):
            plan.size = self.events.size - first
            plan.ranks = self.sort(<Use *>claim(&plan.uses, plan.size * sizeof(Use)), first)
        else:
            self.copy_events(plan, first)
        with nogil:
            self.schedule(plan)
        plan.keys = hand_over(&plan.half_keys[0])
        release(&plan.half_keys[1])
        return plan

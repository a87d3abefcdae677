"""Events as two halves of a context and a target. Halves repeat far more often than events do, so a network sums
the rows of each half once, and then needs only two rows for an event."""
cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport claim, count, ints as pool_ints, push, release
from cython_ext.containers.rows cimport STRETCH, RowSet
from cython_ext.containers.views cimport View, ints

import numpy as np

cdef object empty = np.empty, zeros = np.zeros, int32 = np.int32

cdef enum:
    STEP = 256  # events whose new halves are summed together, and are still in a near cache when they are used
    SORTED_FROM = 20_000  # events
    KINDS = 1 << 16


cdef struct Life:
    int32_t last   # the last event that uses the half
    int32_t place  # 1 + where its sum is; 0 if nowhere


@cython.final
cdef class Plan:
    """How to score some events, in steps that each sum the halves that they are first to need. A half's place is
    given to another after its last use. `keys` has slot * inputs + id for the ids of all first halves, then for
    those of all second halves. If there are `ranks`, the events are in another order, and those are their indices."""

    def __dealloc__(self):
        release(&self.places[0])
        release(&self.places[1])
        release(&self.uses)
        release(&self.steps)


@cython.final
cdef class EventSet:
    """Gives equal events one number, counting from 0. Slots `start` to `stop` are an event's second half, and the
    others its first. For one thread at a time."""

    cdef RowSet firsts, seconds, events
    cdef Py_ssize_t slots, start, stop, n_inputs, n_outputs
    cdef Pool lives[2]
    cdef Pool keys[2]
    cdef Pool scratch

    def __cinit__(self, Py_ssize_t slots, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n_inputs, Py_ssize_t n_outputs):
        require(0 <= start <= stop <= slots and slots * n_inputs < 1 << 31, "the halves do not fit the slots")
        self.slots, self.start, self.stop, self.n_inputs, self.n_outputs = slots, start, stop, n_inputs, n_outputs
        self.firsts, self.seconds, self.events = RowSet(slots - (stop - start)), RowSet(stop - start), RowSet(3)

    def __dealloc__(self):
        for half in range(2):
            release(&self.lives[half])
            release(&self.keys[half])
        release(&self.scratch)

    cdef inline Py_ssize_t slot(self, int half, Py_ssize_t j) noexcept nogil:
        return self.start + j if half else j if j < self.start else j + self.stop - self.start

    cdef inline const int32_t *ids(self, int half, int32_t number) noexcept nogil:
        return self.seconds.get(number) if half else self.firsts.get(number)

    cdef inline Py_ssize_t width(self, int half) noexcept nogil:
        return self.seconds.width if half else self.firsts.width

    def add(self, events_):
        """The number of each row of [n, slots + 1]."""
        cdef View events = ints(events_, 2)
        require(events.shape[1] == self.slots + 1, "an event needs one id per slot, and its target")
        result = empty(events.shape[0], int32)
        cdef int32_t *out = ints(result, 1).ints
        cdef Py_ssize_t i, j, slot, some, width, done = 0, stride = self.slots + 1
        cdef const int32_t *rows
        cdef int32_t numbers[STRETCH]
        cdef Use uses[STRETCH]
        cdef int half
        self.scratch.used = 0
        cdef int32_t *ids = <int32_t *>claim(&self.scratch, 4 * min(events.shape[0], STRETCH) * self.slots)
        with nogil:
            while done < events.shape[0]:
                some, rows = min(events.shape[0] - done, STRETCH), events.ints + done * stride
                for half in range(2):
                    width = self.width(half)
                    for j in range(width):
                        slot = self.slot(half, j)
                        for i in range(some):
                            ids[i * width + j] = rows[i * stride + slot]
                    if half:
                        self.seconds.number(ids, some, numbers)
                    else:
                        self.firsts.number(ids, some, numbers)
                    for i in range(some):
                        uses[i].halves[half], uses[i].target = numbers[i], rows[i * stride + stride - 1]
                self.events.number(<int32_t *>uses, some, out + done)
                done += some
        return result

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

    cdef inline Life *life(self, int half, const Use *use) noexcept nogil:
        return <Life *>self.lives[half].data + use.halves[half]

    cdef int place(self, Plan plan, int half, const Use *use) except -1 nogil:
        """Has a half summed into a free place, of which `scratch` is a stack."""
        cdef int32_t *keys = <int32_t *>claim(&self.keys[half], 4 * self.width(half))
        cdef const int32_t *ids = self.ids(half, use.halves[half])
        cdef Py_ssize_t j
        for j in range(self.width(half)):
            if <uint32_t>ids[j] >= self.n_inputs:
                raise ValueError("an id is out of range")
            keys[j] = self.slot(half, j) * self.n_inputs + ids[j]
        if not self.scratch.used:
            plan.n_places += 1
            push(&self.scratch, plan.n_places)
        self.scratch.used -= 4
        self.life(half, use).place = pool_ints(&self.scratch)[count(&self.scratch)]
        return push(&plan.places[half], self.life(half, use).place - 1)

    cdef object sort(self, const Use *events, Py_ssize_t n, Use *out):
        """Brings together the events that share an id of their second half, which in RDLM is their parent's word: its
        rows and halves are then at hand. Returns each one's new index."""
        result, counts = empty(n, int32), zeros(KINDS + 1, int32)
        cdef int32_t *ranks = ints(result, 1).ints
        cdef int32_t *starts = ints(counts, 1).ints
        cdef Py_ssize_t i, kind, column = (self.width(1) - 1) // 2
        with nogil:
            for i in range(n):
                ranks[i] = self.ids(1, events[i].halves[1])[column] & (KINDS - 1)
                starts[ranks[i] + 1] += 1
            for kind in range(KINDS):
                starts[kind + 1] += starts[kind]
            for i in range(n):
                kind = ranks[i]
                ranks[i], out[starts[kind]] = starts[kind], events[i]
                starts[kind] += 1
        return result

    def plan(self, Py_ssize_t first):
        """For the events from number `first` on."""
        require(0 <= first <= self.events.size, "no event has this number")
        cdef Plan plan = Plan()
        cdef Py_ssize_t i, more, done = 0, end, n = self.events.size - first
        cdef Use *uses = <Use *>claim(&plan.uses, n * sizeof(Use))
        cdef Use events[STEP]  # those of one step, while their halves' numbers make way for places
        cdef Step *step
        cdef Life *life
        cdef int half
        plan.size, plan.n_outputs, self.scratch.used = n, self.n_outputs, 0
        if n >= SORTED_FROM and self.width(1):
            plan.ranks = self.sort(<Use *>self.events.get(first), n, uses)
        elif n:
            memcpy(uses, self.events.get(first), n * sizeof(Use))
        for half in range(2):
            more = (self.seconds.size if half else self.firsts.size) * sizeof(Life) - self.lives[half].used
            memset(claim(&self.lives[half], more), 0, more)
            plan.widths[half], self.keys[half].used = self.width(half), 0
        with nogil:
            for i in range(n):
                if <uint32_t>uses[i].target >= self.n_outputs:
                    raise ValueError("an id is out of range")
                for half in range(2):
                    self.life(half, uses + i)[0] = Life(i, 0)
            while done < n:
                end = min(done + STEP, n)
                memcpy(events, uses + done, (end - done) * sizeof(Use))
                for i in range(end - done):
                    for half in range(2):
                        if not self.life(half, events + i).place:
                            self.place(plan, half, events + i)
                        uses[done + i].halves[half] = self.life(half, events + i).place - 1
                for i in range(end - done):
                    for half in range(2):
                        life = self.life(half, events + i)
                        if life.last == done + i:
                            push(&self.scratch, life.place)
                step = <Step *>claim(&plan.steps, sizeof(Step))
                step.halves[0], step.halves[1], step.events = count(&plan.places[0]), count(&plan.places[1]), end
                done = end
        plan.keys = empty((self.keys[0].used + self.keys[1].used) // 4, int32)
        cdef char *keys = <char *>ints(plan.keys, 1).ints
        for half in range(2):
            if self.keys[half].used:
                memcpy(keys, self.keys[half].data, self.keys[half].used)
            keys += self.keys[half].used
            release(&self.keys[half])
        return plan

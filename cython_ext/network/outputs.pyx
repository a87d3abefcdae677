"""Networks with one hidden layer, from the rows of their inputs straight to scores."""
cimport cython
from libc.stdint cimport int32_t, uint8_t

from cython_ext.containers.checks cimport require
from cython_ext.containers.memo cimport Memo
from cython_ext.containers.pools cimport Pool, claim, count, ints as pool_ints, release
from cython_ext.containers.views cimport View, floats, ints
from cython_ext.network.dense cimport PAD, Kernel, check_rows, on_line
from cython_ext.network.halves cimport EventSet, Plan, Step, Use
from cython_ext.network.inputs cimport RowCache

import numpy as np

from cython_ext.network.dense import ACTIVATIONS

cdef object empty = np.empty, float32 = np.float32
cdef float no_bias[PAD]

cdef enum:
    LOWEST = -100  # no event scores less, as in Moses
    LARGE_BATCH = 5_000  # new events

FLOOR = float(LOWEST)


cdef struct Work:  # of following a plan
    View table           # sliced rows
    const int32_t *rows  # those of the plan's keys
    Py_ssize_t column    # where the table's first slice starts
    float *sums          # [places, PAD]
    float *scores


@cython.final
cdef class OutputLayer:
    """score = weights[target] . f(hidden_bias + the sum of the event's rows) + bias[target]

    The weights are `featurefn.io.stored.Rows`, and are read from their file as they are needed.
    """

    cdef Kernel kernel
    cdef int activation
    cdef View hidden_bias, weights, bias
    cdef tuple arrays  # which the views point into
    cdef object stored_weights
    cdef uint8_t[::1] is_fetched  # for each row of the weights

    def __cinit__(self, Kernel kernel not None, hidden_bias, str activation, weights, bias):
        self.kernel = kernel
        self.activation = ACTIVATIONS.index(activation)
        self.arrays = hidden_bias, bias
        self.stored_weights = weights
        self.is_fetched = np.full(len(weights), weights.is_whole, np.uint8)
        self.hidden_bias = floats(hidden_bias, 1)
        self.weights = floats(weights.holding([]), 2)
        self.bias = floats(bias, 1)
        cdef Py_ssize_t padded_width = self.hidden_bias.shape[0]
        require(self.weights.shape[0] == self.bias.shape[0]
                and padded_width - PAD < self.weights.shape[1] <= padded_width, "shapes differ")

    cdef void add_slice(self, Plan plan, const Work *work, Py_ssize_t number) noexcept nogil:
        """Adds to the scores what one slice of the hidden layer gives."""
        cdef const float *table = work.table.floats + number * work.table.shape[1] * PAD
        cdef Py_ssize_t column = work.column + number * PAD
        cdef Py_ssize_t width = self.weights.shape[1]
        cdef Py_ssize_t n_weights = self.weights.shape[0] * width - column
        cdef const int32_t *rows[2]
        cdef const float *biases[2]
        cdef Py_ssize_t i, first
        cdef int half
        cdef Step step
        cdef Step done = Step([0, 0], 0)
        rows[0] = work.rows
        rows[1] = work.rows + count(&plan.places[0]) * plan.widths[0]
        biases[0] = self.hidden_bias.floats + column
        biases[1] = no_bias
        for i in range(plan.steps.used // <Py_ssize_t>sizeof(Step)):
            step = (<Step *>plan.steps.data)[i]
            for half in range(2):
                first = done.halves[half]
                self.kernel.run.sum_rows(table, rows[half] + first * plan.widths[half], step.halves[half] - first,
                                         count(&plan.places[half]) - first, plan.widths[half], biases[half], 0, PAD,
                                         work.sums, pool_ints(&plan.places[half]) + first)
            first = done.events
            self.kernel.run.predict(work.sums, pool_ints(&plan.uses) + 3 * first, step.events - first,
                                    plan.size - first, self.activation, self.weights.floats + column, width, n_weights,
                                    work.scores + first)
            done = step

    cdef int fetch(self, Plan plan) except -1:
        cdef const Use *uses = <Use *>plan.uses.data
        cdef int32_t[::1] targets = empty(plan.size, np.int32)
        cdef Py_ssize_t i
        for i in range(plan.size):
            targets[i] = uses[i].target
        self.stored_weights.holding(targets)
        for i in range(plan.size):
            self.is_fetched[targets[i]] = True
        return 0

    cdef int score(self, Plan plan, const Work *work) except -1 nogil:
        cdef const Use *uses = <Use *>plan.uses.data
        cdef Py_ssize_t i
        for i in range(plan.size):
            if not self.is_fetched[uses[i].target]:
                with gil:
                    self.fetch(plan)
            work.scores[i] = 0 if work.column else self.bias.floats[uses[i].target]
        for i in range(work.table.shape[0]):
            self.add_slice(plan, work, i)
        return 0

    def follow(self, Plan plan not None, table_, rows_, Py_ssize_t column):
        """[events]: the scores of a plan, whose keys have these rows of a sliced table.

        The table may hold only some slices, from `column` on. The shares of all slices, added in order, give exactly
        what the whole table does.
        """
        cdef View table = floats(table_, 3)
        cdef View rows = ints(rows_, 1)
        require(self.bias.shape[0] == plan.n_outputs and rows.shape[0] == plan.n_keys and table.shape[2] == PAD
                and 0 <= column <= self.hidden_bias.shape[0] - table.shape[0] * PAD, "shapes differ")
        check_rows(table, rows)
        scores = empty(plan.size, float32)
        sums = empty(plan.n_places * PAD + 16, float32)
        cdef Work work = Work(table, rows.ints, column, on_line(floats(sums, 1).floats), floats(scores, 1).floats)
        with nogil:
            self.score(plan, &work)
        return scores


cdef class NetworkMemo(Memo):
    """The memo of a network, whose `score_from` a subclass defines in Python.

    Given an output layer and the `cache` of the input layer's rows, it scores small batches without the GIL.
    """

    cdef readonly EventSet events
    cdef public RowCache cache
    cdef OutputLayer output
    cdef Py_ssize_t most_new_rows
    cdef Plan plan
    cdef Pool rows, sums, unfloored

    def __init__(self, EventSet events not None, OutputLayer output, Py_ssize_t most_new_rows):
        self.events = events
        self.width = events.slots + 1
        self.output = output
        self.most_new_rows = most_new_rows
        self.plan = Plan()

    def __dealloc__(self):
        release(&self.rows)
        release(&self.sums)
        release(&self.unfloored)

    cdef int number(self, const int32_t *events, Py_ssize_t n, int32_t *numbers) except -1 nogil:
        return self.events.number(events, n, numbers)

    cdef int score_new(self) except -1 nogil:
        cdef Py_ssize_t n_new = self.events.events.size - self.n_scored()
        if self.output is None or self.cache is None or n_new >= LARGE_BATCH or not self.score_from_cache():
            Memo.score_new(self)
        return 0

    cdef int score_from_cache(self) except -1 nogil:
        """Returns 0, and scores nothing, if the cache cannot take the rows that are needed."""
        self.events.copy_events(self.plan, self.n_scored())
        self.events.schedule(self.plan)
        self.rows.used = 0
        cdef int32_t *rows = <int32_t *>claim(&self.rows, self.plan.n_keys * sizeof(int32_t))
        if self.cache.look_up(pool_ints(&self.plan.half_keys[0]), self.plan.n_keys, self.most_new_rows, rows):
            return 0
        self.sums.used = 0
        self.unfloored.used = 0
        cdef float *sums = <float *>claim(&self.sums, (self.plan.n_places * PAD + 16) * sizeof(float))
        cdef float *unfloored = <float *>claim(&self.unfloored, self.plan.size * sizeof(float))
        cdef Work work = Work(self.cache.slices, rows, 0, on_line(sums), unfloored)
        self.output.score(self.plan, &work)
        cdef double *scores = self.add_scores(self.plan.size)
        cdef Py_ssize_t i
        for i in range(self.plan.size):
            scores[i] = LOWEST if unfloored[i] < LOWEST else unfloored[i]
        return 1

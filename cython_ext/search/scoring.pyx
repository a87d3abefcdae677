"""The stateful features of one search, taken together."""
cimport cython
from libc.math cimport isfinite

from cython_ext.search.scorer cimport Batch, CompiledScorer, Output

from cython_ext.errors import InputError


@cython.final
cdef class Scoring:
    """Gives each feature its own view of a batch, and weighs what it answers."""

    def __cinit__(self, names, scorers, weights):
        """Each feature has a name, a `CompiledScorer` and a weight for each of its scores."""
        cdef CompiledScorer scorer
        self.names = list(names)
        self.scorers = list(scorers)
        for scorer, own in zip(self.scorers, weights, strict=True):
            self.features.push_back(
                Feature(<PyObject *>scorer, self.weights.size(), len(own), self.state_width, scorer.state_width))
            self.state_width += scorer.state_width
            for weight in own:
                self.weights.push_back(weight)

    cdef int start_batch(self) except -1 nogil:
        self.rules.clear()
        self.offsets.assign(1, 0)
        self.children.clear()
        self.child_slots.clear()
        return 0

    cdef int score_batch(self) except -1 nogil:
        cdef Py_ssize_t n = self.rules.size()
        cdef double *scores = self.add_rows(n)
        cdef const Feature *feature
        cdef Batch batch
        cdef Output out
        cdef Py_ssize_t i, j
        cdef size_t number
        self.new_states.resize(n * self.state_width)
        for number in range(self.features.size()):
            feature = &self.features[number]
            self.gather_states(feature, self.children.data(), self.children.size())
            self.own_scores.assign(n * feature.n_scores, 0)
            self.own_estimates.assign(n * feature.n_scores, 0)
            self.own_states.assign(n * feature.state_width, 0)
            batch = Batch(n, self.rules.data(), self.offsets.data(), self.own_children.data(), self.child_slots.data())
            out = Output(feature.n_scores, self.own_scores.data(), self.own_estimates.data(), self.own_states.data())
            (<CompiledScorer>feature.scorer).extend_batch(&batch, &out)
            self.add_results(number, n, scores)
            for i in range(n):
                for j in range(feature.state_width):
                    self.new_states[i * self.state_width + feature.first_state + j] = (
                        self.own_states[i * feature.state_width + j])
        return 0

    cdef int keep_state(self, Py_ssize_t row) except -1 nogil:
        """Makes the states in this row of the batch those of the next hypothesis."""
        cdef const int32_t *state = self.new_states.data() + row * self.state_width
        self.states.insert(self.states.end(), state, state + self.state_width)
        return 0

    cdef int finish(self, const int32_t *hypotheses, Py_ssize_t n) except -1 nogil:
        """Scores what is unsettled in hypotheses of the whole sentence, as one more batch."""
        cdef double *scores = self.add_rows(n)
        cdef const Feature *feature
        cdef Output out
        cdef size_t number
        for number in range(self.features.size()):
            feature = &self.features[number]
            self.gather_states(feature, hypotheses, n)
            self.own_scores.assign(n * feature.n_scores, 0)
            self.own_estimates.assign(n * feature.n_scores, 0)
            out = Output(feature.n_scores, self.own_scores.data(), NULL, self.own_children.data())
            (<CompiledScorer>feature.scorer).finish_batch(n, &out)
            self.add_results(number, n, scores)
        return 0

    cdef int gather_states(self, const Feature *feature, const int32_t *hypotheses, Py_ssize_t n) except -1 nogil:
        cdef const int32_t *states = self.states.data() + feature.first_state
        cdef Py_ssize_t i, j
        self.own_children.resize(n * feature.state_width)
        for i in range(n):
            for j in range(feature.state_width):
                self.own_children[i * feature.state_width + j] = states[hypotheses[i] * self.state_width + j]
        return 0

    cdef double *add_rows(self, Py_ssize_t n) except? NULL nogil:
        """Clears the weighted results, and returns room for the scores of n more rows."""
        cdef size_t first = self.scores.size()
        self.settled.assign(n, 0)
        self.estimates.assign(n, 0)
        self.scores.resize(first + n * self.weights.size())
        return self.scores.data() + first

    cdef int add_results(self, Py_ssize_t number, Py_ssize_t n, double *scores) except -1 nogil:
        """Takes in the scores and estimates of one feature."""
        cdef const Feature *feature = &self.features[number]
        cdef const double *weights = self.weights.data() + feature.first_score
        cdef Py_ssize_t i, j
        for i in range(n):
            for j in range(feature.n_scores):
                scores[i * self.weights.size() + feature.first_score + j] = self.own_scores[i * feature.n_scores + j]
                self.settled[i] += weights[j] * self.own_scores[i * feature.n_scores + j]
                self.estimates[i] += weights[j] * self.own_estimates[i * feature.n_scores + j]
            if not isfinite(self.settled[i] + self.estimates[i]):
                with gil:
                    raise InputError(f"{self.names[number]} gave a score that is not finite; mend that feature")
        return 0

"""N-gram models in a search, as in Chiang (2007)."""
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from cython_ext.containers.checks cimport require
from cython_ext.containers.interning cimport Sequences
from cython_ext.containers.memo cimport Events, Memo, add_event, release_events
from cython_ext.search.scorer cimport SLOT_ITEM, Batch, CompiledScorer, Output, RuleItems

cdef enum:
    NO_WORD = -1
    UNKNOWN_WORD = 0

cdef enum:  # the sums of a hypothesis
    SETTLED, ESTIMATE, N_SUMS


cdef struct Markers:
    int32_t start    # <s>
    int32_t end      # </s>
    int32_t padding  # for history that is not known yet


cdef struct String:  # a hypothesis while its words are appended
    int32_t number
    int32_t length   # it stops counting where its first words end
    int32_t *first
    int32_t *last


cdef class StringScorer(CompiledScorer):
    """The state is a hypothesis's first n - 1 words, then its last n - 1, with -1 where it has no more. The first ones
    lack some of their history, so their scores are an estimate. A second score, if there is one, counts unknown words.
    """

    cdef const int32_t[::1] ids
    cdef const double[::1] shares
    cdef Memo memo
    cdef Markers markers
    cdef int32_t history
    cdef Events ngrams
    cdef vector[double] sums
    cdef Sequences beginnings  # the distinct first words
    cdef vector[double] estimates  # of each of those
    cdef vector[int32_t] batch_beginnings, window

    def __init__(self, RuleItems rules not None, ids, shares, Memo memo not None, Markers markers):
        """Each item has one of `ids`, and adds one of `shares` to the score. The memo scores n-grams."""
        require(len(ids) == len(shares) == len(rules.first_rows) and memo.width > 0, "shapes differ")
        self.rules = rules
        self.ids = ids
        self.shares = shares
        self.memo = memo
        self.markers = markers
        self.history = memo.width - 1
        self.state_width = 2 * self.history
        self.ngrams.width = memo.width
        self.beginnings = Sequences()

    def __dealloc__(self):
        release_events(&self.ngrams)

    cdef int extend_batch(self, const Batch *batch, Output *out) except -1 nogil:
        cdef Py_ssize_t i
        cdef int32_t beginning
        self.sums.assign(N_SUMS * batch.size, 0)
        self.batch_beginnings.resize(batch.size)
        for i in range(batch.size):
            add_hypothesis(self, batch, i, out)
            self.beginnings.prefetch(out.states + i * self.state_width, self.history)
        for i in range(batch.size):
            self.batch_beginnings[i] = add_beginning(self, out.states + i * self.state_width, i)
        self.memo.add_up(&self.ngrams, self.sums.data())
        for i in range(batch.size):
            beginning = self.batch_beginnings[i]
            if <size_t>beginning == self.estimates.size():
                self.estimates.push_back(self.sums[N_SUMS * i + ESTIMATE])
            out.scores[i * out.n_scores] += self.sums[N_SUMS * i + SETTLED]
            out.estimates[i * out.n_scores] = self.estimates.at(beginning)
        return 0

    cdef int finish_batch(self, Py_ssize_t n, Output *out) except -1 nogil:
        cdef vector[int32_t] last
        cdef String string
        cdef Py_ssize_t i
        self.sums.assign(N_SUMS * n, 0)
        for i in range(n):
            last.assign(self.history, self.markers.start)
            string = String(i, self.history, NULL, last.data())
            append_hypothesis(self, &string, out.states + i * self.state_width)
            append_word(self, &string, self.markers.end)
        self.memo.add_up(&self.ngrams, self.sums.data())
        for i in range(n):
            out.scores[i * out.n_scores] += self.sums[N_SUMS * i + SETTLED]
        return 0


cdef int add_hypothesis(StringScorer scorer, const Batch *batch, Py_ssize_t number, Output *out) except -1 nogil:
    """Writes its state, and adds the n-grams that it completes."""
    cdef const int32_t *child = batch.child_states + batch.offsets[number] * scorer.state_width
    cdef int32_t *state = out.states + number * scorer.state_width
    cdef double *scores = out.scores + number * out.n_scores
    cdef int32_t rule = batch.rules[number]
    cdef String string = String(number, 0, state, state + scorer.history)
    cdef Py_ssize_t i
    cdef int32_t item
    for i in range(scorer.state_width):
        state[i] = NO_WORD
    for i in range(scorer.rules.offsets[rule], scorer.rules.offsets[rule + 1]):
        item = scorer.rules.items[i]
        if item == SLOT_ITEM:
            append_hypothesis(scorer, &string, child)
            child += scorer.state_width
            continue
        append_word(scorer, &string, scorer.ids[item])
        scores[0] += scorer.shares[item]
        if out.n_scores > 1:
            scores[1] += scorer.ids[item] == UNKNOWN_WORD
    return 0


cdef int32_t add_beginning(StringScorer scorer, const int32_t *first_words, Py_ssize_t number) except -1 nogil:
    """Numbers a hypothesis's first words and, if they are new, adds their n-grams as its estimate."""
    cdef int32_t n_known = scorer.beginnings.size
    cdef int32_t beginning = scorer.beginnings.number(first_words, scorer.history)
    cdef int32_t i
    if beginning == n_known:
        scorer.window.assign(scorer.history, scorer.markers.padding)
        for i in range(scorer.history):
            if first_words[i] == NO_WORD:
                break
            add_ngram(scorer, scorer.window.data(), first_words[i], N_SUMS * number + ESTIMATE)
            shift_in(scorer.window.data(), scorer.history, first_words[i])
    return beginning


cdef inline int add_ngram(StringScorer scorer, const int32_t *history, int32_t word, int32_t owner) except -1 nogil:
    cdef int32_t *ngram = add_event(&scorer.ngrams, owner)
    cdef int32_t i
    for i in range(scorer.history):
        ngram[i] = history[i]
    ngram[scorer.history] = word
    return 0


cdef inline void shift_in(int32_t *words, int32_t n, int32_t word) noexcept nogil:
    """Drops the first of n words, and adds one at their end."""
    cdef int32_t i
    cdef int32_t displaced
    for i in reversed(range(n)):
        displaced = words[i]
        words[i] = word
        word = displaced


cdef inline int append_word(StringScorer scorer, String *string, int32_t word) except -1 nogil:
    if string.length == scorer.history:
        add_ngram(scorer, string.last, word, N_SUMS * string.number + SETTLED)
    else:
        string.first[string.length] = word
        string.length += 1
    shift_in(string.last, scorer.history, word)
    return 0


cdef inline int append_hypothesis(StringScorer scorer, String *string, const int32_t *state) except -1 nogil:
    """Only its first words are scored. If it has that many, it may have more, and its last ones then follow."""
    cdef int32_t i
    for i in range(scorer.history):
        if state[i] == NO_WORD:
            return 0
        append_word(scorer, string, state[i])
    for i in range(scorer.history):
        string.last[i] = state[scorer.history + i]
    return 0

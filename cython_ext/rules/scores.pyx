"""The scores that a rule table stores. To add one, give `Scores` a field and set it in `score_rule`."""
cimport cython
from libc.math cimport log
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from cython_ext.containers.checks cimport require
from cython_ext.containers.keys cimport find_key, number_key, reset_keys
from cython_ext.containers.pools cimport release
from cython_ext.rules.limits cimport MAX_SOURCE, SLOT
from cython_ext.rules.occurrences cimport trailing_zeros
from cython_ext.rules.targets cimport Node

cdef double DISCOUNT = 0.5  # taken from each rule's count


cdef tuple score_names():
    cdef Scores scores
    memset(&scores, 0, sizeof(Scores))
    return tuple(<object>scores)


SCORE_NAMES = score_names()


@cython.final
cdef class WordTable:
    """Word translation probabilities, copied from the `Lexicon` of the corpus whose rules are scored."""

    def __cinit__(self, lexicon):
        cdef const int64_t[::1] keys = lexicon.keys
        cdef Py_ssize_t i
        self.forward, self.backward = lexicon.probabilities(lexicon.keys >> 32, lexicon.keys & 0xFFFFFFFF)
        self.inserted, self.deleted = lexicon.unlinked
        reset_keys(&self.numbers, keys.shape[0])
        for i in range(keys.shape[0]):
            number_key(&self.numbers, keys[i])
        require(self.numbers.size == keys.shape[0], "a pair of words is given twice")

    def __dealloc__(self):
        release(&self.numbers.entries)


cdef struct Mean:  # of the probabilities of a word's links
    double total
    int32_t n_links


cdef void set_lexical_scores(const Rule *rule, WordTable table, Scores *scores) noexcept nogil:
    """The lexical weights of Koehn, Och and Marcu (2003): over a side's words, the product of each one's mean
    probability given the words that it is linked to, or its probability of having no link."""
    cdef Mean[MAX_SOURCE] of_source
    cdef Mean of_target
    cdef const Node *node
    cdef double forward = 1
    cdef double backward = 1
    cdef int32_t index, symbol, word, number
    cdef unsigned int links
    memset(of_source, 0, sizeof(of_source))
    for index in range(rule.target.length):
        node = &rule.target.nodes[index]
        if node.word == SLOT:
            continue
        of_target = Mean(0, 0)
        links = node.links[rule.alignment]
        while links:
            symbol = trailing_zeros(links)
            links &= links - 1
            number = find_key(&table.numbers, <uint64_t>rule.source.symbols[symbol] << 32 | node.word)
            of_target.total += table.forward[number]
            of_target.n_links += 1
            of_source[symbol].total += table.backward[number]
            of_source[symbol].n_links += 1
        if of_target.n_links:
            forward *= of_target.total / of_target.n_links
        else:
            forward *= table.inserted[node.word]
            scores.inserted += 1
    for symbol in range(rule.source.length):
        word = rule.source.symbols[symbol]
        if of_source[symbol].n_links:
            backward *= of_source[symbol].total / of_source[symbol].n_links
        elif word != SLOT:
            backward *= table.deleted[word]
            scores.deleted += 1
    scores.lexical_forward = log(forward)
    scores.lexical_backward = log(backward)


cdef void set_symbol_counts(const Rule *rule, Scores *scores) noexcept nogil:
    cdef const Node *node
    cdef int32_t index
    cdef int32_t previous_slot = 0  # its bit among the source's symbols
    for index in range(rule.target.length):
        node = &rule.target.nodes[index]
        if node.word == SLOT:
            scores.slots += 1
            scores.swapped_slots += node.links[rule.alignment] < previous_slot
            previous_slot = node.links[rule.alignment]
    scores.words = rule.target.length - scores.slots


cdef void score_rule(const Rule *rule, WordTable table, Scores *scores) noexcept nogil:
    memset(scores, 0, sizeof(Scores))
    scores.forward = log((rule.count - DISCOUNT) / rule.source_count)
    scores.backward = log((rule.count - DISCOUNT) / rule.target_count)
    scores.once = rule.count == 1
    scores.twice = rule.count == 2
    scores.soft = rule.is_soft
    scores.rules = 1
    scores.loose = rule.target.is_loose
    set_lexical_scores(rule, table, scores)
    set_symbol_counts(rule, scores)

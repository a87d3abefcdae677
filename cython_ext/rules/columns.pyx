"""From a bucket's candidates to its stretch of the table: sorting source sides, pruning, and writing rules out."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from cython_ext.containers.checks cimport require
from cython_ext.containers.pools cimport Pool, claim, release
from cython_ext.containers.records cimport hand_over, records_of
from cython_ext.rules.corpus cimport Corpus
from cython_ext.rules.limits cimport MAX_SOURCE, MAX_TARGET
from cython_ext.rules.occurrences cimport Candidate, Spelling, first_alignment, spell_source
from cython_ext.rules.pruning cimport PER_SOURCE, Leaders, cutoff, offer, places_at_cutoff
from cython_ext.rules.scores cimport Rule, Scores, WordTable, score_rule
from cython_ext.rules.targets cimport Node, build_forest, prefetch_target
from cython_ext.rules.trie cimport Source, compare_symbols

import numpy as np

SOURCE = np.dtype([("symbols", "i4", MAX_SOURCE), ("n_rules", "i4")])


cdef struct Group:  # neighbouring candidates with one source side
    int32_t length
    int32_t[MAX_SOURCE] symbols
    int32_t first
    int32_t end


cdef int compare_groups(const void *one_, const void *other_) noexcept nogil:
    """The table's order."""
    cdef const Group *one = <Group *>one_
    cdef const Group *other = <Group *>other_
    return one.length - other.length or compare_symbols(one.symbols, other.symbols) or one.first - other.first


@cython.final
cdef class Writer:
    cdef Corpus corpus
    cdef WordTable word_table
    cdef const Candidate *candidates
    cdef const int32_t[::1] target_counts
    cdef Pool groups, sources
    cdef Py_ssize_t n_rules, n_nodes  # written so far
    cdef int32_t[::1] ends, words, tags, labels, heads
    cdef uint8_t[::1] aligned
    cdef float[:, ::1] scores

    def __cinit__(self, Corpus corpus not None, WordTable word_table not None, candidates, target_counts):
        """The columns have room for the most that they may need; what they do not is never touched."""
        cdef Py_ssize_t n = len(candidates)
        require(len(target_counts) == n, "one count per candidate is needed")
        self.corpus = corpus
        self.word_table = word_table
        self.candidates = <Candidate *>records_of(candidates, sizeof(Candidate))
        self.target_counts = target_counts
        self.ends = np.empty(n, np.int32)
        self.scores = np.empty((n, sizeof(Scores) // sizeof(float)), np.float32)
        self.words = np.empty(n * MAX_TARGET, np.int32)
        self.tags = np.empty(n * MAX_TARGET, np.int32)
        self.labels = np.empty(n * MAX_TARGET, np.int32)
        self.heads = np.empty(n * MAX_TARGET, np.int32)
        self.aligned = np.empty(n * MAX_TARGET, np.uint8)

    def __dealloc__(self):
        release(&self.groups)
        release(&self.sources)

    cdef int find_groups(self, int32_t first, int32_t end) except -1 nogil:
        cdef Group *group = NULL
        cdef Spelling source
        cdef int32_t index
        for index in range(first, end):
            spell_source(self.corpus, &self.candidates[index].example, &source)
            if group == NULL or compare_symbols(group.symbols, source.symbols):
                group = <Group *>claim(&self.groups, sizeof(Group))
                group.length = source.length
                memcpy(group.symbols, source.symbols, sizeof(group.symbols))
                group.first = index
            group.end = index + 1
        return 0

    cdef int write_groups(self) except -1 nogil:
        """Of two groups with one source side, only the earlier is written."""
        cdef Group *groups = <Group *>self.groups.data
        cdef Py_ssize_t index
        cdef Py_ssize_t n_groups = self.groups.used // sizeof(Group)
        if n_groups:
            qsort(groups, n_groups, sizeof(Group), compare_groups)
        for index in range(n_groups):
            if index == 0 or compare_symbols(groups[index - 1].symbols, groups[index].symbols):
                self.prefetch_group(&groups[min(index + 2, n_groups - 1)])
                self.write_group(&groups[index])
        return 0

    cdef inline void prefetch_group(self, const Group *group) noexcept nogil:
        cdef int32_t index
        for index in range(group.first, min(group.end, group.first + PER_SOURCE)):
            prefetch_target(self.corpus, &self.candidates[index].example)

    cdef inline int64_t merit(self, int32_t index) noexcept nogil:
        """The commoner rule is better, and then the one whose target side is rarer."""
        return (<int64_t>self.candidates[index].count << 32) - self.target_counts[index]

    cdef int write_group(self, const Group *group) except -1 nogil:
        cdef Spelling spelling
        cdef Leaders leaders
        cdef int32_t index
        spelling.length = group.length
        memcpy(spelling.symbols, group.symbols, sizeof(group.symbols))
        leaders.size = 0
        for index in range(group.first, group.end):
            offer(&leaders, self.merit(index))
        cdef int32_t places_left = places_at_cutoff(&leaders)
        for index in range(group.first, group.end):
            if self.merit(index) > cutoff(&leaders):
                self.write_rule(index, &spelling)
            elif self.merit(index) == cutoff(&leaders) and places_left:
                self.write_rule(index, &spelling)
                places_left -= 1
        cdef Source *source = <Source *>claim(&self.sources, sizeof(Source))
        memcpy(source.symbols, group.symbols, sizeof(group.symbols))
        source.n_rules = leaders.size
        return 0

    cdef void write_rule(self, int32_t index, const Spelling *source) noexcept nogil:
        cdef const Candidate *candidate = &self.candidates[index]
        cdef Rule rule
        rule.source = source
        build_forest(self.corpus, &candidate.example, &rule.target)
        rule.alignment = first_alignment(&candidate.example)
        rule.count = candidate.count
        rule.source_count = candidate.source_count
        rule.target_count = self.target_counts[index]
        rule.is_soft = candidate.is_soft
        score_rule(&rule, self.word_table, <Scores *>&self.scores[self.n_rules, 0])

        cdef const Node *node
        cdef Py_ssize_t row = self.n_nodes
        cdef int32_t i
        for i in range(rule.target.length):
            node = &rule.target.nodes[i]
            self.words[row + i] = node.word
            self.tags[row + i] = node.tag
            self.labels[row + i] = node.label
            self.heads[row + i] = node.head
            self.aligned[row + i] = node.links[rule.alignment]
        self.n_nodes += rule.target.length
        self.ends[self.n_rules] = self.n_nodes
        self.n_rules += 1


def write_columns(Corpus corpus not None, WordTable word_table not None, candidates, target_counts, int32_t n_counted):
    """The table's columns for a bucket, whose `offsets` lack the 0; and its source sides, of type SOURCE.

    Candidates after the first `n_counted` are kept only if none of those has their source side.
    """
    cdef Writer writer = Writer(corpus, word_table, candidates, target_counts)
    cdef int32_t n_candidates = len(candidates)
    require(0 <= n_counted <= n_candidates, "there are fewer candidates")
    with nogil:
        writer.find_groups(0, n_counted)
        writer.find_groups(n_counted, n_candidates)
        writer.write_groups()
    columns = {
        "offsets": np.asarray(writer.ends)[:writer.n_rules],
        "scores": np.asarray(writer.scores)[:writer.n_rules],
        "words": np.asarray(writer.words)[:writer.n_nodes],
        "tags": np.asarray(writer.tags)[:writer.n_nodes],
        "labels": np.asarray(writer.labels)[:writer.n_nodes],
        "heads": np.asarray(writer.heads)[:writer.n_nodes],
        "aligned": np.asarray(writer.aligned)[:writer.n_nodes],
    }
    return columns, hand_over(&writer.sources, np, SOURCE)

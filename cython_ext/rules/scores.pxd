cimport cython
from libc.stdint cimport int32_t

from cython_ext.containers.keys cimport KeyTable
from cython_ext.rules.occurrences cimport Spelling
from cython_ext.rules.targets cimport Forest


cdef struct Scores:  # that a table stores for a rule, under these names and in this order
    float forward           # ln p(target | source), discounted
    float backward          # ln p(source | target)
    float lexical_forward
    float lexical_backward
    float once              # seen in one pair
    float twice
    float soft              # seen only without the soft links
    float words             # on the target side
    float rules             # 1
    float slots
    float swapped_slots
    float deleted           # source words with no link
    float inserted          # target words with no link
    float loose             # the target side is no subtree or run of siblings


cdef struct Rule:  # all that its scores may depend on
    const Spelling *source
    Forest target
    int alignment  # whose links the target's nodes have
    int32_t count
    int32_t source_count
    int32_t target_count
    bint is_soft


@cython.final
cdef class WordTable:
    cdef KeyTable numbers  # of pairs of words
    cdef const double[::1] forward, backward, inserted, deleted


cdef void score_rule(const Rule *rule, WordTable table, Scores *scores) noexcept nogil

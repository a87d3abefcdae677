"""Estimating an interpolated modified Kneser-Ney model (Chen and Goodman, 1998), with lmplz's conventions."""

import logging
from dataclasses import dataclass

import numpy as np

from cython_ext.containers.rows import distinct
from cython_ext.lm.ngrams import HIGHEST_ORDER
from featurefn.arrays import Array, Doubles, Ints
from featurefn.errors import InputError
from featurefn.lm.framing import RESERVED, START, Framed, without_markers
from featurefn.lm.ngram import Entries, NGramModel
from featurefn.lm.spelling import Spellings, moses_spellings
from featurefn.symbols import Vocabulary, by_frequency
from featurefn.trees import Sentences

log = logging.getLogger(__name__)


@dataclass
class _Order:
    words: Ints  # [n, order]
    context: Array  # [n]: the n-gram without its last word, as an index into the order below
    suffix: Array  # [n]: without its first word
    counts: Array


def _count(framed: Framed, size: int, order: int) -> list[_Order]:
    ids = framed.ids
    ending_here = ids  # for each word, the index of the n-gram of the latest order that it ends
    positions = np.arange(len(ids)) - np.repeat(framed.offsets[:-1], np.diff(framed.offsets))
    nothing = np.zeros(size, np.int32)
    orders = [_Order(np.arange(size, dtype=np.int32)[:, None], nothing, nothing, np.bincount(ids, minlength=size))]
    for length in range(2, order + 1):
        at = np.flatnonzero(positions >= length - 1)
        first, inverse = distinct(np.column_stack([ending_here[at - 1], ids[at]]))
        context = ending_here[at[first] - 1]
        suffix = ending_here[at[first]]
        words = np.column_stack([orders[-1].words[context], ids[at[first]]])
        orders.append(_Order(words, context, suffix, np.bincount(inverse)))
        ending_here = np.zeros_like(ids)
        ending_here[at] = inverse
    return orders


def _discounts(counts: Array, length: int) -> Doubles:
    """What each n-gram gives up."""
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    k = np.arange(1, 4)
    amounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3] if n[:3].all() else np.zeros(3)
    if not (amounts > 0).all():
        log.info("too few %d-grams to estimate discounts; using 0.5, 1 and 1.5", length)
        amounts = k / 2
    return np.asarray(np.append(0, amounts)[counts.clip(max=3)], np.float64)


def train_kneser_ney(text: Sentences, order: int = 5) -> NGramModel:
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"the order is {order}; give one from 1 to {HIGHEST_ORDER}")
    text = without_markers(text)
    if not len(text.words):
        raise InputError("the training data has no words; give a corpus of sentences")
    vocabulary = Vocabulary(dict.fromkeys([*RESERVED, *by_frequency(text.symbols, text.words)]))
    start = vocabulary[START]
    orders = _count(Framed.of(text, vocabulary), len(vocabulary), order)
    lower = np.array([1 / (len(vocabulary) - 1)])  # uniform over all but <s>
    values: list[Doubles] = []
    for length, grams in enumerate(orders, 1):
        counts = grams.counts
        if length < order:  # count the words that can come before, except where none can
            counts = np.where(
                grams.words[:, 0] == start, counts, np.bincount(orders[length].suffix, minlength=len(counts))
            )
        counts = np.where(grams.words[:, -1] == start, 0, counts)
        discounts = _discounts(counts, length)
        totals = np.bincount(grams.context, counts, len(lower))
        freed = np.bincount(grams.context, discounts, len(lower))
        backoff = np.divide(freed, totals, out=np.ones(len(lower)), where=totals > 0)
        if values:
            values[-1][:, 1] = np.log(backoff)
        lower = (counts - discounts) / totals[grams.context] + backoff[grams.context] * lower[grams.suffix]
        values.append(np.column_stack([np.log(lower), np.zeros(len(lower))]))
    values[0][start, 0] = 0  # never predicted
    entries = [Entries(grams.words, part.astype(np.float32)) for grams, part in zip(orders, values, strict=True)]
    return NGramModel.from_entries(Spellings(moses_spellings(vocabulary.strings)), entries)

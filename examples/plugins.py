"""A metric and three features of a user's own. With this folder on PYTHONPATH, give `--metric plugins:ExactMatch`,
or name them in a configuration:

[feature]
plugins:LongWords least=8
plugins:Words
plugins:Repeats
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from featurefn.features import SLOT, IncrementalFeature, LocalFeature
from tuning import SentenceMetric


class ExactMatch(SentenceMetric):
    """The share of translations that equal a reference."""

    name = "exact"

    def compare(self, candidate, reference):
        return float(candidate == reference)


class LongWords(LocalFeature):
    """Counts the words of `least` letters or more."""

    names = ("long",)

    def __init__(self, least: int = 10):
        self.least = least

    def score(self, batch):
        return np.array([[sum(len(word) >= self.least for word in words)] for words in batch.text.tokens()])


class Words(LocalFeature):
    """A sparse count for each word."""

    def sparse(self, batch):
        return (Counter(filter(None, words)) for words in batch.text.tokens())


class Repeats(IncrementalFeature):
    """Counts words that equal the word before. The state is a hypothesis's first and last word."""

    names = ("repeats",)
    state_width = 2

    def for_sentence(self, rules):
        return RepeatScorer(np.split(rules.text.words, rules.text.offsets[1:-1]))


class RepeatScorer:
    def __init__(self, rules):
        self.rules = rules

    def extend(self, batch, out):
        for row, rule in enumerate(batch.rule):
            children = iter(batch.child_states[batch.offsets[row] : batch.offsets[row + 1]])
            if edges := [next(children) if word == SLOT else (word, word) for word in self.rules[rule]]:
                out.scores[row] = sum(left[1] == right[0] for left, right in pairwise(edges))
                out.states[row] = edges[0][0], edges[-1][1]

    def finish(self, states, scores):
        """Nothing is left unsettled."""

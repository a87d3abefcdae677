"""Features that score a translation step by step, as a bottom-up search builds it.

A *rule* is part of a translation, with slots for some of its words. A *hypothesis* is a rule with smaller
hypotheses in its slots. A finished translation is a rule with no slots, so a feature written for search
reranks too.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from featurefn.arrays import Array, Doubles, Ints
from featurefn.features.protocol import Feature, Translations

SLOT = 0
"""The word id of a slot. The roots of the hypothesis that fills it hang from the slot's head, and a word
whose head is the slot hangs from the nearest of those roots."""


@dataclass(frozen=True)
class Batch:
    """n new hypotheses. The children of hypothesis i are rows offsets[i] to offsets[i + 1], one per slot of
    its rule, from left to right."""

    rule: Ints  # [n]: indices into the sentence's rules
    offsets: Ints  # [n + 1]
    child_states: Ints  # [m, state_width]
    child_slots: Ints  # [m]: the index, among the rule's words, of the slot that each child fills


@dataclass(frozen=True)
class Output:
    """A feature's own arrays for a batch. They arrive zeroed."""

    scores: Doubles  # [n, k]: settled by this step; they add up along a derivation
    estimates: Doubles  # [n, k]: a guess for all that is still unsettled; replaced at the next step
    states: Ints  # [n, state_width]: equal rows promise equal future scores

    @classmethod
    def zeros(cls, n: int, feature: IncrementalFeature) -> Self:
        k = len(feature.names)
        return cls(np.zeros((n, k)), np.zeros((n, k)), np.zeros((n, feature.state_width), np.int32))


class Scorer(Protocol):
    """Scores the hypotheses of one sentence, in one thread. It may keep caches, and may number states of
    any size so that they fit a row."""

    def extend(self, batch: Batch, out: Output) -> None:
        """Fills `out` for the new hypotheses."""

    def finish(self, states: Ints, scores: Doubles) -> None:
        """Adds to `scores` [n, k] all that was unsettled in hypotheses that cover the whole sentence."""


class IncrementalFeature(Feature, ABC):
    state_width: int = 0
    """int32 values of state per hypothesis; 0 if a score depends on the rule alone."""

    in_search: bool = True
    """If False, a decoder applies it to finished translations only."""

    def estimate(self, rules: Translations) -> Array:
        """[n, k]: a guess at what each rule's own words will score. It decides which rules the table limit keeps, and
        which are tried first. The rules are as for `for_sentence`, but have no slots for floating subtrees yet."""
        return np.zeros((len(rules), len(self.names)))

    @abstractmethod
    def for_sentence(self, rules: Translations) -> Scorer:
        """A scorer for hypotheses built from these rules, which all belong to one input sentence.

        From a decoder they always have trees, links from their words (not their slots) to the source words that they
        matched, and the source tree as it was given. Their arrays are read-only.
        """

    def score(self, batch: Translations) -> Array:
        scores = np.zeros((len(batch), len(self.names)))
        for sentence in np.unique(batch.sentences):
            rows = np.flatnonzero(batch.sentences == sentence)
            scorer = self.for_sentence(batch.take(rows))
            out = Output.zeros(len(rows), self)
            rules = np.arange(len(rows), dtype=np.int32)
            no_children = np.zeros(len(rows) + 1, np.int32)
            scorer.extend(Batch(rules, no_children, out.states[:0], rules[:0]), out)
            scorer.finish(out.states, out.scores)
            scores[rows] = out.scores
        return scores

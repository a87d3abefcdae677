"""Word translation probabilities, from the links of a corpus."""

from functools import cached_property

import numpy as np

from featurefn.arrays import Array, Doubles, Flags, Ints, look_up
from featurefn.trees.parallel import ParallelTrees

FUNCTION_SHARE = 0.002  # a word at least this frequent is a function word
SOFT_BELOW = 0.5  # a function word's link is soft if neither word predicts the other this well


def _is_function_word(words: Ints) -> Flags:
    """For each word of the vocabulary."""
    return np.asarray(np.bincount(words) >= FUNCTION_SHARE * len(words))


class Lexicon:
    """`source` and `target` have the words of each link. `keys` has source << 32 | target for each pair of words
    that is ever linked, in order; there, word 0 stands for "no link"."""

    def __init__(self, pairs: ParallelTrees) -> None:
        self._pairs = pairs
        pair_of_link = pairs.links.owners
        source_rows = pairs.source.offsets[pair_of_link] + pairs.links.source
        target_rows = pairs.target.offsets[pair_of_link] + pairs.links.target
        self.source = pairs.source.words[source_rows]
        self.target = pairs.target.words[target_rows]
        lone_source = np.delete(pairs.source.words, source_rows)
        lone_target = np.delete(pairs.target.words, target_rows)
        source = np.concatenate([self.source, lone_source, np.zeros_like(lone_target)])
        target = np.concatenate([self.target, np.zeros_like(lone_source), lone_target])
        self.keys, self._counts = np.unique(source.astype(np.int64) << 32 | target, return_counts=True)
        self._source_totals = np.bincount(source).clip(1)
        self._target_totals = np.bincount(target).clip(1)

    def probabilities(self, source: Array, target: Array) -> tuple[Doubles, Doubles]:
        """p(target | source) and p(source | target). A pair never seen counts as a tenth."""
        counts = look_up(self.keys, self._counts, source.astype(np.int64) << 32 | target, 0.1)
        return counts / self._source_totals[source], counts / self._target_totals[target]

    @cached_property
    def unlinked(self) -> tuple[Doubles, Doubles]:
        """p(target | no link) for each target word, and likewise for each source word."""
        source = np.arange(len(self._source_totals))
        target = np.arange(len(self._target_totals))
        inserted, _ = self.probabilities(np.zeros_like(target), target)
        _, deleted = self.probabilities(source, np.zeros_like(source))
        return inserted, deleted

    def is_firm(self) -> Flags:
        """For each link, whether it is not soft."""
        has_function_word = _is_function_word(self._pairs.source.words)[self.source]
        has_function_word |= _is_function_word(self._pairs.target.words)[self.target]
        is_likely = np.maximum(*self.probabilities(self.source, self.target)) >= SOFT_BELOW
        return np.asarray(~has_function_word | is_likely)

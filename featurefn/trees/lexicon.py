"""Word translation probabilities, from the links of a corpus."""

from functools import cached_property

import numpy as np

from featurefn.arrays import Array, Doubles, Flags, Ints, look_up, offsets_of
from featurefn.trees.columns import Links
from featurefn.trees.parallel import ParallelTrees

FUNCTION_SHARE = 0.002  # a word at least this frequent is a function word
SOFT_BELOW = 0.5  # a function word's link is soft if neither word predicts the other this well


class Lexicon:
    """Word 0 stands for "no link"."""

    def __init__(self, pairs: ParallelTrees) -> None:
        self._pairs, pair = pairs, pairs.links.owners
        self.source_rows = pairs.source.offsets[pair] + pairs.links.source
        self.target_rows = pairs.target.offsets[pair] + pairs.links.target
        self.source, self.target = pairs.source.words[self.source_rows], pairs.target.words[self.target_rows]
        lone_source = np.delete(pairs.source.words, self.source_rows)
        lone_target = np.delete(pairs.target.words, self.target_rows)
        source = np.concatenate([self.source, lone_source, np.zeros_like(lone_target)])
        target = np.concatenate([self.target, np.zeros_like(lone_source), lone_target])
        self._keys, self._counts = np.unique(source.astype(np.int64) << 32 | target, return_counts=True)
        self._totals = np.bincount(source) + 0.0, np.bincount(target) + 0.0

    def probabilities(self, source: Array, target: Array) -> tuple[Doubles, Doubles]:
        """p(target | source) and p(source | target). A pair never seen counts as a tenth."""
        counts = look_up(self._keys, self._counts, source.astype(np.int64) << 32 | target, 0.1)
        return counts / self._totals[0][source].clip(1), counts / self._totals[1][target].clip(1)

    @cached_property
    def unlinked(self) -> tuple[Doubles, Doubles]:
        """p(target | no link) for each target word, and likewise for each source word."""
        source, target = (np.arange(len(totals)) for totals in self._totals)
        return self.probabilities(0 * target, target)[0], self.probabilities(source, 0 * source)[1]

    def firm_links(self) -> Links:
        """The links without the soft ones."""

        def is_function_word(words: Ints) -> Flags:
            return np.asarray(np.bincount(words) >= FUNCTION_SHARE * len(words))

        pairs, links = self._pairs, self._pairs.links
        function = is_function_word(pairs.source.words)[self.source] | is_function_word(pairs.target.words)[self.target]
        firm = ~function | (np.maximum(*self.probabilities(self.source, self.target)) >= SOFT_BELOW)
        return Links(
            offsets_of(np.bincount(links.owners[firm], minlength=len(links))), links.source[firm], links.target[firm]
        )

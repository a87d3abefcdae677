"""Insertion examples: where among its target parent's dependents does a source dependent's translation go?"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cython_ext.trees.insertions import aligned_arcs, counterparts, distances, gaps
from featurefn.arrays import Ints
from featurefn.errors import InputError
from featurefn.trees import Links, ParallelTrees, Trees

NO_EXAMPLES = "no source arc is aligned to a target arc; check the links, and which side is the source"


@dataclass(frozen=True)
class Examples:
    """n examples and their m positions. Words are rows of `source` or `target`.

    A distance counts siblings: +1 is next to the parent on its left, -1 next to it on its right.
    """

    source: Trees  # projective
    target: Trees
    counterparts: Ints  # [target words]: the highest source word that its subtree is linked to, or -1
    trees: Ints  # [n]: the target tree of each example
    inserted: Ints  # [n]: the source dependent
    source_parent: Ints  # [n]
    source_distance: Ints  # [n]
    offsets: Ints  # [n + 1]: cut the positions into examples, each from left to right
    answers: Ints  # [n]: the true position, as a row of the positions
    before: Ints  # [m]: the sibling to the left; -1 if there is none, or the parent stands there
    after: Ints  # [m]
    target_parent: Ints  # [m]
    target_distance: Ints  # [m]

    def __len__(self) -> int:
        return len(self.trees)

    @classmethod
    def of(
        cls, pairs: ParallelTrees, sentences: Ints, trees: Ints, inserted: Ints, parents: Ints, children: Ints
    ) -> Self:
        """For source words `inserted`, whose translations `children` stand under `parents` in target trees `trees`.
        A child of -1 is not there yet. Target tree i and its links go with source tree `sentences[i]`."""
        source = pairs.source
        target = pairs.target
        own = sentences[trees]
        source_parents = source.offsets[own] + source.heads[inserted]
        offsets, answers, positions = gaps(target, trees, parents, children)
        found = counterparts(source, target, pairs.links, sentences)
        in_source = inserted, source_parents, distances(source, inserted)
        return cls(source, target, found, trees, *in_source, offsets, answers, *positions.T.copy())

    def part(self, chosen: slice) -> Self:
        """Some consecutive examples, with only the run of trees that they use on each side."""
        first, end, _ = chosen.indices(len(self))
        if end - first == len(self):
            return self
        rows = slice(*self.offsets[[first, end]])
        trees = self.trees[chosen]
        source, source_words = _run(self.source, self.inserted[chosen])
        target, words = _run(self.target, self.target_parent[rows])
        columns = {name: getattr(self, name)[chosen] - source_words.start for name in ("inserted", "source_parent")}
        for name in "before", "after", "target_parent":
            columns[name] = (getattr(self, name)[rows] - words.start).clip(-1)
        return replace(
            self,
            source=source,
            target=target,
            counterparts=(self.counterparts[words] - source_words.start).clip(-1),
            trees=trees - trees.min(),
            source_distance=self.source_distance[chosen],
            offsets=self.offsets[first : end + 1] - rows.start,
            answers=self.answers[chosen] - rows.start,
            target_distance=self.target_distance[rows],
            **columns,
        )


def _run(trees: Trees, words: Ints) -> tuple[Trees, slice]:
    """The trees from the first to the last that holds one of these words, and their rows."""
    first, last = np.searchsorted(trees.offsets, [words.min(), words.max()], "right") - 1
    return trees.take(np.arange(first, last + 1)), slice(*trees.offsets[[first, last + 1]])


def extract_examples(source: Trees, target: Trees, links: Links, sentences: Ints | None = None) -> Examples:
    """An example for each source arc whose aligned words are parent and child too.

    Target tree i translates source tree `sentences[i]`, by default i.
    """
    used, places = np.unique(np.arange(len(target)) if sentences is None else sentences, return_inverse=True)
    pairs = ParallelTrees(source.take(used).projective(), target.projective(), links)
    sentences = places.astype(np.int32)
    trees, inserted, _, child, parent = aligned_arcs(pairs.source, pairs.target, links, sentences).T.copy()
    return Examples.of(pairs, sentences, trees, inserted, parent, child)


def examples_of(pairs: ParallelTrees) -> Examples:
    """The examples of pairs that must have some."""
    if not len(examples := extract_examples(pairs.source, pairs.target, pairs.links)):
        raise InputError(NO_EXAMPLES)
    return examples

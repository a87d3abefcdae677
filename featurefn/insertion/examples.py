"""Insertion examples: where among its target parent's dependents does a source dependent's translation go?"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cython_ext.insertions import aligned_arcs, gaps
from featurefn.arrays import Ints
from featurefn.trees import Links, Trees


@dataclass(frozen=True)
class Examples:
    """n examples and their m positions. Words are rows of `source` or `target`.

    A distance counts siblings: +1 is next to the parent on its left, -1 next to it on its right.
    """

    source: Trees  # projective
    target: Trees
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
        cls, source: Trees, target: Trees, sentences: Ints, inserted: Ints, trees: Ints, parents: Ints, children: Ints
    ) -> Self:
        """For words `inserted` of source trees `sentences`, whose translations `children` stand under `parents` in
        target trees `trees`. A child of -1 is not there yet."""
        source_parents = source.offsets[sentences] + source.heads[inserted]
        _, stood, source_gaps = gaps(source, sentences, source_parents, inserted)
        offsets, answers, positions = gaps(target, trees, parents, children)
        return cls(
            source, target, trees, inserted, source_parents, source_gaps[stood, 3], offsets, answers, *positions.T
        )


def extract_examples(source: Trees, target: Trees, links: Links, sentences: Ints | None = None) -> Examples:
    """An example for each source arc whose aligned words are parent and child too.

    Target tree i translates source tree `sentences[i]`, by default i.
    """
    used, places = np.unique(np.arange(len(target)) if sentences is None else sentences, return_inverse=True)
    source, target = source.take(used).projective(), target.projective()
    sentences = places.astype(np.int32)
    trees, inserted, _, child, parent = aligned_arcs(source, target, links, sentences).T
    return Examples.of(source, target, sentences[trees], inserted, trees, parent, child)

"""Insertion examples: where among its target parent's dependents does a source dependent's translation go?"""

from dataclasses import dataclass

import numpy as np

from cython_ext.insertions import extract
from featurefn.arrays import Ints, offsets_of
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


def extract_examples(source: Trees, target: Trees, links: Links, sentences: Ints | None = None) -> Examples:
    """An example for each source arc whose aligned words are parent and child too.

    Target tree i translates source tree `sentences[i]`, by default i.
    """
    used, places = np.unique(np.arange(len(target)) if sentences is None else sentences, return_inverse=True)
    source, target = source.take(used).projective(), target.projective()
    examples, positions = extract(source, target, links, places.astype(np.int32))
    trees, inserted, parent, distance, counts, answers = examples.T
    offsets = offsets_of(counts)
    return Examples(source, target, trees, inserted, parent, distance, offsets, offsets[:-1] + answers, *positions.T)

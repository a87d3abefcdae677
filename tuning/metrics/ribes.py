"""RIBES: rank correlation of word order, times precision^0.25 and brevity^0.1."""

import math
from collections.abc import Sequence
from itertools import combinations

from tuning.metrics.protocol import SentenceMetric


def reference_positions(candidate: Sequence[str], reference: Sequence[str]) -> list[int]:
    """Where each word stands in the reference, if it or an n-gram that it ends or starts occurs once in both."""
    positions = []
    for index, word in enumerate(candidate):
        start = [[i for i, other in enumerate(text) if other == word] for text in (candidate, reference)]
        alike = {1: start, -1: start}  # by direction, right first: the places in each text that still match
        for reach in range(len(candidate)):
            for side in list(alike):
                if not (0 <= index + side * reach < len(candidate) and alike[side][1]):
                    del alike[side]
                    continue
                step, neighbour = side * reach, candidate[index + side * reach]
                alike[side] = [
                    [i for i in places if 0 <= i + step < len(text) and text[i + step] == neighbour]
                    for text, places in zip((candidate, reference), alike[side], strict=True)
                ]
            unique = [theirs[0] for ours, theirs in alike.values() if len(ours) == len(theirs) == 1]
            if unique or not alike:
                positions += unique[:1]
                break
    return positions


class RIBES(SentenceMetric):
    """The mean over sentences of RIBES (Isozaki et al., 2010)."""

    name, settings = "ribes", "case:mixed|kendall|alpha:0.25|beta:0.1"

    def compare(self, candidate: list[str], reference: list[str]) -> float:
        positions = reference_positions(candidate, reference)
        if len(positions) < 2 and not len(positions) == len(reference) == 1:
            return 0.0
        pairs = [first < second for first, second in combinations(positions, 2)] or [True]
        brevity = math.exp(min(0, 1 - len(reference) / len(candidate)))
        return sum(pairs) / len(pairs) * math.pow(len(positions) / len(candidate), 0.25) * math.pow(brevity, 0.1)

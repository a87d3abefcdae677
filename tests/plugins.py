"""Features as a user would write them, some of them wrongly."""

import numpy as np
from plugins import Repeats

from featurefn.features import Feature, LocalFeature


class Length(Feature):
    names = ("length",)

    def __init__(self, scale: float = 1, negate: bool = False):
        self.scale = -scale if negate else scale

    def score(self, batch):
        return self.scale * batch.text.lengths[:, None]


class Broken(Length):
    def score(self, batch):
        return np.full((len(batch), 1), np.nan)


class CountsSlots(Length, LocalFeature):
    pass


class SeesItsBatch(Length):
    def score(self, batch):
        return np.arange(len(batch))[:, None]


class ForgetsItsState(Repeats):
    def for_sentence(self, rules):
        scorer = super().for_sentence(rules)
        extend = scorer.extend
        scorer.extend = lambda batch, out: (extend(batch, out), out.states.fill(0))
        return scorer


class EstimatesOnce(Repeats):
    def estimate(self, rules):
        return np.zeros(1)

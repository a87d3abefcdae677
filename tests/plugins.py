"""Features as a user would write them."""

import numpy as np

from featurefn.features import SLOT, Feature, IncrementalFeature


class Length(Feature):
    names = ("length",)

    def __init__(self, scale: float = 1, negate: bool = False):
        self.scale = -scale if negate else scale

    def score(self, batch):
        return self.scale * batch.text.lengths[:, None]


class Broken(Length):
    def score(self, batch):
        return np.full((len(batch), 1), np.nan)


class Repeats(IncrementalFeature):
    """Counts words that equal the word before. The state is the first and the last word."""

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
                out.scores[row] = sum(a[1] == b[0] for a, b in zip(edges, edges[1:], strict=False))  # noqa: RUF007
                out.states[row] = edges[0][0], edges[-1][1]

    def finish(self, states, scores):
        pass

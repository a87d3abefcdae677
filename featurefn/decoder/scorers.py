"""Features' scorers as the chart calls them."""

import numpy as np

from cython_ext.search.scorer import CompiledScorer, PythonScorer
from featurefn.arrays import Doubles, Ints
from featurefn.features import Batch, IncrementalFeature, Output, Translations


def compiled_scorer(feature: IncrementalFeature, rules: Translations) -> CompiledScorer:
    """The feature's scorer for these rules. One that is written in Python is wrapped, and holds the GIL as it runs."""
    scorer = feature.for_sentence(rules)
    if isinstance(scorer, CompiledScorer):
        return scorer

    def extend(numbers: Ints, offsets: Ints, child_states: Ints, child_slots: Ints) -> tuple[Doubles, Doubles, Ints]:
        out = Output.zeros(len(numbers), feature)
        scorer.extend(Batch(numbers, offsets, child_states, child_slots), out)
        return out.scores, out.estimates, out.states

    def finish(states: Ints) -> Doubles:
        scores = np.zeros((len(states), len(feature.names)))
        scorer.finish(states, scores)
        return scores

    return PythonScorer(extend, finish, feature.state_width)

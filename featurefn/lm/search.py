"""N-gram models inside a search."""

from collections.abc import Callable

import numpy as np

from cython_ext.search.composing import join_strings
from featurefn.arrays import Array, Doubles, Ints, offsets_of, sum_ragged
from featurefn.features import SLOT, Batch, Output
from featurefn.lm.framing import END, START, text_ids
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences


def search_ids(rules: Sentences, vocabulary: Vocabulary) -> Ints:
    """Each word's id, and -1 for a slot."""
    return np.where(rules.words == SLOT, np.int32(-1), text_ids(rules, vocabulary))


class NGramScorer:
    """The state is a hypothesis's first and last n - 1 words. The first ones are scored as an estimate, with
    `padding` for the history that they lack. A second score, if there is one, counts unknown words."""

    def __init__(
        self,
        rules: Sentences,
        vocabulary: Vocabulary,
        score: Callable[[Ints], Array],
        padding: int,
        shares: Doubles | None = None,
    ) -> None:
        self._offsets, self._ids, self._vocabulary = rules.offsets, search_ids(rules, vocabulary), vocabulary
        self._score, self._padding, self._shares = score, padding, shares

    def extend(self, batch: Batch, out: Output) -> None:
        out.states[:], grams, owners = join_strings(
            self._offsets, self._ids, batch.rule, batch.child_states, self._padding
        )
        out.scores[:, 0], out.estimates[:, 0] = (
            np.bincount(owners, self._score(grams), 2 * len(batch.rule)).reshape(-1, 2).T
        )
        if self._shares is not None:
            out.scores[:, 0] += self._shares[batch.rule]
        if out.scores.shape[1] > 1:
            out.scores[:, 1] = sum_ragged(self._offsets, self._ids == 0)[batch.rule]

    def finish(self, states: Ints, scores: Doubles) -> None:
        frame = np.array([*[self._vocabulary[START]] * (states.shape[1] // 2), -1, self._vocabulary[END]], np.int32)
        _, grams, owners = join_strings(
            offsets_of([len(frame)]), frame, np.zeros(len(states), np.int32), states, self._padding
        )
        complete = owners % 2 == 0  # the others are those of the <s> themselves
        scores[:, 0] += np.bincount(owners[complete] // 2, self._score(grams[complete]), len(states))

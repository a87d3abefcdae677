"""Dependency models inside a search.

A hypothesis's state is its top: the nodes whose events still lack an ancestor, or may get another sibling. So
equal states have equal futures, and the events come from the extractor that scores finished trees.
"""

from collections.abc import Callable, Sequence

import numpy as np

from cython_ext.containers.rows import distinct
from cython_ext.search.composing import Forests
from featurefn.arrays import Array, Doubles, Ints, owners
from featurefn.features import SLOT, Batch, Output, Translations
from featurefn.trees import Trees
from rdlm.events import Events
from rdlm.neural import NeuralModel
from rdlm.vocabulary import LABEL_MARKERS, null_symbols


class TreeScorer:
    def __init__(
        self,
        model: NeuralModel,
        rules: Translations,
        events: Callable[[Trees], Sequence[Events]],
        slot_depths: Sequence[int],
        normalized: Sequence[bool],
    ) -> None:
        assert rules.trees is not None
        trees = self._rules = rules.trees
        self._rows, items = distinct(np.column_stack([trees.words, trees.tags, trees.labels]))
        self._cut = max(max(slot_depths) - 1, 1)
        self._forests = Forests(
            trees.offsets, np.where(trees.words == SLOT, np.int32(-1), items), trees.heads, self._cut
        )
        self._events, self._shares = events, model.rule_shares(trees)
        self._networks = model.memos(normalized)
        self._slot_depths = np.array(slot_depths)
        self._nulls = model.word.inputs.lookup(null_symbols(len(slot_depths)))
        self._is_marker = [np.zeros(part.network.n_outputs, np.int32) for part in model.parts.values()]
        if "label" in model.parts:
            self._is_marker[1][model.parts["label"].outputs.lookup(LABEL_MARKERS[1:])] = 1
            self._is_marker[1][0] = 0

    def _score(self, forests: Sequence[Ints], finished: bool) -> Array:
        """[forests, 2, k]: the settled scores, and the estimates."""
        offsets, items, heads, depths, settled = forests
        rows, rules, n = self._rows.take(items), self._rules, len(offsets) - 1
        columns = {name: getattr(rules, name).take(rows) for name in ("words", "tags", "labels")}
        trees = rules.rebuilt(offsets, heads, rooted=finished, **columns)
        forest_of, sums = owners(offsets), np.empty((2 * n, len(self._networks)))
        for column, (events, words) in enumerate(self._events(trees)):
            is_marker = self._is_marker[column].take(events[:, -1])  # those belong to their word's own child list
            repeated = is_marker & settled.take(words)
            if finished:
                is_open = np.zeros(len(events), bool)
            else:
                depth = depths.take(words) + is_marker
                is_open = depth <= self._cut
                slots = events.shape[1] - 1
                np.copyto(events[:, :-1], self._nulls[:slots], where=depth[:, None] < self._slot_depths[:slots])
            scores = self._networks[column](events) * (1 - repeated)
            sums[:, column] = np.bincount(2 * forest_of.take(words) + is_open, scores, 2 * n)
        return sums.reshape(n, 2, -1)

    def extend(self, batch: Batch, out: Output) -> None:
        out.states[:, 0], forests = self._forests.extend(batch.rule, batch.child_states.ravel())
        out.scores[:], out.estimates[:] = self._score(forests, finished=False).transpose(1, 0, 2)
        out.scores[:, 0] += self._shares[batch.rule]

    def finish(self, states: Ints, scores: Doubles) -> None:
        scores += self._score(self._forests.get(states.ravel()), finished=True)[:, 0]

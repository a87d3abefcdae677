"""What a list's totals hold beyond its features, such as Moses's penalty for unknown words."""

from collections.abc import Mapping, Sequence

import numpy as np

from featurefn.arrays import Doubles, Flags, owners, sum_ragged
from featurefn.features.config import Weights
from featurefn.features.model import model_scores
from featurefn.nbest.candidates import Scores

PENALTY = -100  # Moses's, for each unknown word, unless its label has a probability


class _Trial:
    """How far some weights reproduce the totals of the lines so far."""

    def __init__(self, weights: Weights, columns: Mapping[str, Sequence[int]]) -> None:
        self.weights = weights
        self._columns = columns
        self._explained = 0
        self._lines = 0
        self._confirmed = np.zeros(0, bool)  # for each weight, whether a line that uses it has its total

    @property
    def share(self) -> float:
        return self._explained / max(self._lines, 1)

    def _vector(self, scores: Scores) -> Doubles | None:
        dense: list[float] = []
        for name, columns in self._columns.items():
            if len(own := self.weights.get(name, ())) <= max(columns):
                return None
            dense += (own[column] for column in columns)
        return np.array(dense + [self.weights.get(name, [0])[0] for name in scores.names.strings], float)

    def _are_confirmed(self, scores: Scores, explained: Flags) -> Flags:
        """A weight that the user has changed may belong to so rare a feature that most totals still agree."""
        dense, sparse = scores.dense, scores.sparse
        width = dense.shape[1]
        self._confirmed = np.pad(self._confirmed, (0, width + len(scores.names) - len(self._confirmed)))
        self._confirmed[:width] |= explained @ (dense != 0)
        self._confirmed[width + sparse.columns[explained[owners(sparse.offsets)]]] = True
        doubts = sum_ragged(sparse.offsets, ~self._confirmed[width + sparse.columns])
        return np.asarray((doubts == 0) & ~dense[:, ~self._confirmed[:width]].any(axis=1))

    def remainders(self, scores: Scores) -> Doubles:
        self._lines += len(scores.totals)
        if (weights := self._vector(scores)) is None:
            return np.zeros(len(scores.totals))
        left = np.nan_to_num(scores.totals - model_scores(scores.dense, scores.sparse, weights), nan=np.inf)
        # Moses prints six digits, or three decimals.
        dense_weights = abs(weights[: scores.dense.shape[1]])
        tolerance = 2e-5 * (abs(scores.dense) @ dense_weights) + 6e-4 * (1 + dense_weights.sum())
        penalties = PENALTY * np.round(left.clip(-1e9, 0) / PENALTY)
        explained = abs(left - penalties) <= tolerance + 1e-5 * abs(penalties)
        self._explained += int(explained.sum())
        return np.where(~explained & np.isfinite(left) & self._are_confirmed(scores, explained), left, penalties)


class Remainders:
    """Recovers them with whichever of some weights reproduce most of the totals, if any do. `columns` has, for each
    dense feature of the list, which of its weights the list has values for."""

    def __init__(self, tried: Sequence[Weights], columns: Mapping[str, Sequence[int]]) -> None:
        self._trials = [_Trial(weights, columns) for weights in tried]
        self.weights: Weights | None = None
        """Those that reproduce the totals so far."""

    def __call__(self, scores: Scores) -> Doubles:
        found = {trial: trial.remainders(scores) for trial in self._trials}
        best = max(found, key=lambda trial: trial.share, default=None)
        if best is None or best.share <= 0.5:
            self.weights = None
            return np.zeros(len(scores.totals))
        self.weights = best.weights
        return found[best]

"""Batch hope/fear MIRA, as in Moses's kbmira."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from cython_ext.mira import Mira
from cython_ext.rows import distinct
from featurefn.arrays import Array, Doubles, Flags, Ints, argmax_ragged, join_offsets, offsets_of, owners
from featurefn.features.model import model_scores
from featurefn.features.sparse import Sparse
from tuning.metrics import Metric

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MiraSettings:
    epochs: int = 60
    cap: float = 0.01  # on the size of a step: kbmira's C
    decay: float = 0.999  # of the background statistics: kbmira's D
    shuffle: bool = True
    seed: int = 1
    allow_worse: bool = False  # as in kbmira, do not let the starting weights compete


@dataclass(frozen=True)
class Candidates:
    """The features and metric statistics of each sentence's candidates."""

    offsets: Ints
    dense: Doubles
    sparse: Sparse
    statistics: Array

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        sparse = Sparse.join([part.sparse for part in parts])
        dense, statistics = np.vstack([part.dense for part in parts]), np.vstack([part.statistics for part in parts])
        return cls(join_offsets([part.offsets for part in parts]), dense, sparse, statistics)

    def _sparse_kinds(self) -> Ints:
        """A number per candidate, equal where the sparse features are."""
        if not len(self.sparse.columns):
            return np.zeros(len(self.dense), np.int32)
        from scipy.sparse import csr_array  # slow to import, and most lists have no sparse feature

        matrix = csr_array((self.sparse.values, self.sparse.columns, self.sparse.offsets), copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        kinds: dict[Any, int] = {}
        rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
        keys = ((matrix.indices[row].tobytes(), matrix.data[row].tobytes()) for row in rows)
        return np.fromiter((kinds.setdefault(key, len(kinds)) for key in keys), np.int32)

    @cached_property
    def distinct(self) -> "Candidates":
        """Without candidates that have the features of an earlier one: no weights could choose them."""
        sentences = owners(self.offsets)
        bits = np.ascontiguousarray(self.dense + 0.0).view(np.int32)  # adding 0 makes -0.0 and 0.0 alike
        kept = distinct(np.column_stack([sentences, self._sparse_kinds(), bits]))[0]
        return self.take(kept, offsets_of(np.bincount(sentences[kept])))

    def take(self, rows: Array, offsets: Ints) -> "Candidates":
        return Candidates(offsets, self.dense[rows], self.sparse.take(rows), self.statistics[rows])

    def merged(self, other: "Candidates") -> "Candidates":
        """The distinct candidates of both, sentence by sentence."""
        order = np.argsort(np.concatenate([owners(self.offsets), owners(other.offsets)]), kind="stable")
        return Candidates.join([self, other]).take(order, self.offsets + other.offsets).distinct

    def chosen_statistics(self, weights: Doubles) -> Array:
        """The summed statistics of the candidates that `rescore` would choose with these weights."""
        chosen = argmax_ragged(self.offsets, model_scores(self.dense, self.sparse, weights))
        return np.asarray(self.statistics[chosen].sum(axis=0))


@dataclass(frozen=True)
class TuningResult:
    weights: Doubles
    score: float  # of these weights on the tuning set, from 0 to 100
    start_score: float
    epoch: int  # that gave them; 0 if they are the starting weights
    curve: list[float]  # the score after each epoch


def mira(
    candidates: Candidates,
    metric: Metric,
    start: Doubles,
    settings: MiraSettings | None = None,
    tuneable: Flags | None = None,
) -> TuningResult:
    """The averaged weights of the earliest best epoch, or `start` if none beats it.

    Weights are those of the dense columns, then those of the sparse ones. `tuneable` marks the dense columns
    that may change. If all may, new weights are scaled so that the dense ones have an L1 norm of 1.
    """
    settings, pool, width = settings or MiraSettings(), candidates.distinct, candidates.dense.shape[1]
    free = np.ones(len(start), bool)
    free[:width] = True if tuneable is None else tuneable
    statistics = np.ascontiguousarray(pool.statistics, np.float64)
    optimiser = Mira(
        metric.formula, pool.offsets, pool.dense, pool.sparse, statistics, start, free, settings.cap, settings.decay
    )
    random, order = np.random.default_rng(settings.seed), np.arange(len(pool.offsets) - 1, dtype=np.int32)
    best, epoch, curve = start, 0, []
    for number in range(1, settings.epochs + 1):
        weights = optimiser.epoch(random.permutation(order) if settings.shuffle else order)
        curve.append(100 * optimiser.evaluate(weights))
        if not epoch or curve[-1] > curve[epoch - 1]:
            best, epoch = weights, number
    if free.all() and (norm := np.abs(best[:width]).sum()):
        best = best / norm
    start_score, score = (float(metric.score(pool.chosen_statistics(weights))) for weights in (start, best))
    if score <= start_score and not settings.allow_worse:
        log.info("%s: no epoch beat the given weights' %.2f, so they stay", metric.name, start_score)
        return TuningResult(start, start_score, start_score, 0, curve)
    log.info("%s: %.2f with the given weights, %.2f after epoch %d", metric.name, start_score, score, epoch)
    return TuningResult(best, score, start_score, epoch, curve)

"""Batch hope/fear MIRA, as in Moses's kbmira."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and most lists have no sparse feature

from cython_ext.containers.rows import distinct
from cython_ext.tuning.mira import Formula, Mira
from featurefn.arrays import Array, Doubles, Flags, Ints, argmax_ragged, join_offsets, offsets_of, owners
from featurefn.features.model import model_scores
from featurefn.features.sparse import Sparse
from featurefn.metrics import Metric

log = logging.getLogger(__name__)

USUAL = 0.25, 16  # how much features differ between the candidates of a sentence


@dataclass(frozen=True)
class MiraSettings:
    epochs: int = 60
    cap: float = 0.01  # on the size of a step: kbmira's C
    decay: float = 0.999  # of the background statistics: kbmira's D
    shuffle: bool = True
    seed: int = 1
    runs: int = 1  # with this many seeds, whose weights are averaged
    model_background: bool = False  # the background follows the model's choices, not the hopes: kbmira's model-bg
    safe_hope: bool = False  # model scores may not swamp the gains when a hope is chosen
    freeze: tuple[str, ...] = ()  # names of features, or patterns such as Words0_*, whose weights stay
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
        matrix = csr_array((self.sparse.values, self.sparse.columns, self.sparse.offsets), copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        kinds: dict[Any, int] = {}
        rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:], strict=False)
        keys = ((matrix.indices[row].tobytes(), matrix.data[row].tobytes()) for row in rows)
        return np.fromiter((kinds.setdefault(key, len(kinds)) for key in keys), np.int32)

    @cached_property
    def distinct(self) -> Candidates:
        """Without candidates that have the features of an earlier one: no weights could choose them."""
        sentences = owners(self.offsets)
        bits = np.ascontiguousarray(self.dense + 0.0).view(np.int32)  # adding 0 makes -0.0 and 0.0 alike
        kept = distinct(np.column_stack([sentences, self._sparse_kinds(), bits]))[0]
        return self.take(kept, offsets_of(np.bincount(sentences[kept])))

    def take(self, rows: Array, offsets: Ints) -> Candidates:
        return Candidates(offsets, self.dense[rows], self.sparse.take(rows), self.statistics[rows])

    def merged(self, other: Candidates) -> Candidates:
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
    curve: list[float]  # the score after each epoch


def _spreads(differences: Doubles, columns: Ints, width: int) -> Doubles:
    """Each column's root mean square, over its entries that are not 0."""
    counts = np.bincount(columns, differences != 0, width)
    return np.asarray(np.sqrt(np.bincount(columns, differences**2, width) / counts.clip(1)))


def _rescaled(pool: Candidates, n_weights: int) -> tuple[Candidates, Doubles]:
    """MIRA takes one size of step for all features, so one that varies far more or less than usual would swamp the
    others or never move. Such features are brought to a usual spread. Returns the factors too."""
    (n, width), sparse = pool.dense.shape, pool.sparse
    relative = pool.dense - pool.dense[pool.offsets[:-1]].repeat(np.diff(pool.offsets), axis=0)
    columns = np.concatenate([np.tile(np.arange(width, dtype=np.int32), n), width + sparse.columns])
    spreads = _spreads(np.concatenate([relative.ravel(), sparse.values]), columns, n_weights)
    is_usual = (spreads == 0) | ((USUAL[0] <= spreads) & (spreads <= USUAL[1]))
    factors = np.where(is_usual, 1, math.sqrt(USUAL[0] * USUAL[1]) / spreads.clip(1e-300))
    dense = np.where(is_usual[:width] & (spreads[:width] > 0), pool.dense, relative * factors[:width])
    return replace(
        pool, dense=dense, sparse=sparse._replace(values=sparse.values * factors[width:][sparse.columns])
    ), factors


def _run(optimiser: Mira, n: int, settings: MiraSettings, seed: int) -> tuple[Doubles, list[float]]:
    """The averaged weights of the earliest best epoch, and each epoch's score."""
    random, order, curve = np.random.default_rng(seed), np.arange(n, dtype=np.int32), list[float]()
    for _ in range(settings.epochs):
        weights = optimiser.epoch(random.permutation(order) if settings.shuffle else order)
        score = 100 * optimiser.evaluate(weights)
        if not curve or score > max(curve):
            best = weights
        curve.append(score)
    return best, curve


def mira(
    candidates: Candidates,
    metric: Metric,
    start: Doubles,
    settings: MiraSettings | None = None,
    tuneable: Flags | None = None,
) -> TuningResult:
    """The averaged weights of the earliest best epoch, or `start` if they do not beat it.

    Weights are those of the dense columns, then those of the sparse ones. `tuneable` marks those that may change.
    If all may, new weights are scaled so that the dense ones have an L1 norm of 1.
    """
    settings, width = settings or MiraSettings(), candidates.dense.shape[1]
    free = np.ones(len(start), bool) if tuneable is None else tuneable
    pool, factors = _rescaled(candidates.distinct, len(start))
    statistics, found, curves = np.ascontiguousarray(pool.statistics, np.float64), [], []
    for seed in range(settings.seed, settings.seed + settings.runs):
        arrays = pool.offsets, pool.dense, pool.sparse, statistics, start / factors, free
        weights, curve = _run(Mira(Formula(metric.terms), *arrays, settings), len(pool.offsets) - 1, settings, seed)
        found.append(weights / ((free.all() and np.abs(weights[:width]).sum()) or 1))
        curves.append(curve)
    best, curve = np.where(free, np.mean(found, axis=0) * factors, start), np.mean(curves, axis=0).tolist()
    start_score, score = (float(metric.objective(candidates.chosen_statistics(weights))) for weights in (start, best))
    if score <= start_score and not settings.allow_worse:
        log.info("%s: tuning did not beat the given weights' %.2f, so they stay", metric.goal, start_score)
        return TuningResult(start, start_score, start_score, curve)
    log.info("%s: %.2f with the given weights, %.2f with the new ones", metric.goal, start_score, score)
    return TuningResult(best, score, start_score, curve)

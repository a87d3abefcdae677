"""Batch hope/fear MIRA, as in Moses's kbmira."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from cython_ext.metrics.formulas import Formula
from cython_ext.tuning.mira import Mira
from featurefn.arrays import Doubles, Flags
from featurefn.metrics import Metric
from tuning.optimisers.candidates import Candidates
from tuning.optimisers.scaling import rescaled

log = logging.getLogger(__name__)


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
class TuningResult:
    weights: Doubles
    score: float  # of these weights on the tuning set, from 0 to 100
    start_score: float
    curve: list[float]  # the score after each epoch


def _run(optimiser: Mira, n: int, settings: MiraSettings, seed: int) -> tuple[Doubles, list[float]]:
    """The averaged weights of the earliest best epoch, and each epoch's score."""
    random = np.random.default_rng(seed)
    order = np.arange(n, dtype=np.int32)
    curve: list[float] = []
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
    If all may, and there are no remainders, new weights are scaled so that the dense ones have an L1 norm of 1.
    """
    settings = settings or MiraSettings()
    width = candidates.dense.shape[1]
    free = np.ones(len(start), bool) if tuneable is None else tuneable
    if candidates.fixed.any():  # they count as a feature whose weight stays 1
        wider = replace(candidates, dense=np.column_stack([candidates.dense, candidates.fixed]), remainders=None)
        result = mira(wider, metric, np.insert(start, width, 1), settings, np.insert(free, width, False))
        return replace(result, weights=np.delete(result.weights, width))
    pool, factors = rescaled(candidates.distinct, free)
    arrays = pool.offsets, pool.dense, pool.sparse, np.ascontiguousarray(pool.statistics, float), start / factors, free
    found = []
    curves = []
    for seed in range(settings.seed, settings.seed + settings.runs):
        weights, curve = _run(Mira(Formula(metric.terms), *arrays, settings), len(pool.offsets) - 1, settings, seed)
        found.append(weights / ((free.all() and np.abs(weights[:width]).sum()) or 1))
        curves.append(curve)
    best = np.where(free, np.mean(found, axis=0) * factors, start)
    curve = np.mean(curves, axis=0).tolist()
    start_score, score = (float(metric.objective(candidates.chosen_statistics(weights))) for weights in (start, best))
    if score <= start_score and not settings.allow_worse:
        log.info("%s: tuning did not beat the given weights' %.2f, so they stay", metric.goal, start_score)
        return TuningResult(start, start_score, start_score, curve)
    log.info("%s: %.2f with the given weights, %.2f with the new ones", metric.goal, start_score, score)
    return TuningResult(best, score, start_score, curve)

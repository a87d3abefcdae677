"""The paired bootstrap (Koehn, 2004)."""

from collections.abc import Sequence

import numpy as np

from featurefn.arrays import Array, Doubles
from featurefn.metrics.protocol import Metric

SAMPLES = 1000

_DRAWS = 1 << 20  # at a time


def resampled_scores(metric: Metric, systems: Sequence[Array], samples: int = SAMPLES, seed: int = 1) -> Doubles:
    """[systems, samples]: the scores of each system's sentence statistics, all on the same resampled test sets."""
    random = np.random.default_rng(seed)
    n = len(systems[0])
    scores = []
    statistics = np.array(systems, np.float64)
    for size in np.diff([*range(0, samples, max(_DRAWS // n, 1)), samples]):
        draws = random.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n).astype(np.float64)
        scores.append(metric.score(counts @ statistics))
    return np.hstack(scores)


def interval(resampled: Doubles) -> list[float]:
    """95%, by percentiles."""
    return list(map(float, np.percentile(resampled, [2.5, 97.5])))


def p_value(difference: float, resampled_differences: Doubles) -> float:
    """Two-sided: how often a resampled difference lies as far from the real one as that does from 0."""
    far = abs(resampled_differences - difference) >= abs(difference)
    return float((far.sum() + 1) / (len(far) + 1))


def spell_p(p: float) -> str:
    """Never as 0."""
    return f"{p:.3f}" if p >= 0.0005 else f"{p:.1g}"

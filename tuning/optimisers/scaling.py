"""MIRA takes one size of step for all features, so one that varies far more or less than usual would swamp the others
or never move. Such features are brought to a usual spread."""

import math
from dataclasses import replace

import numpy as np

from featurefn.arrays import Doubles, Flags, Ints, owners
from featurefn.features.sparse import Sparse
from tuning.optimisers.candidates import Candidates

USUAL = 0.25, 16  # how much features differ between the candidates of a sentence
OUTLYING = 50  # times a feature's typical difference: a placeholder such as -1e9, not a measurement
CLIPPED = 5  # times that, is what such a value counts as

_SAMPLE = 2000  # candidates


def _typical_differences(pool: Candidates) -> Doubles:
    """For each dense feature, the 80th percentile of the differences between neighbours that are not 0."""
    is_later = np.ones(len(pool.dense), bool)
    is_later[pool.offsets[:-1]] = False
    rows = np.flatnonzero(is_later)[:: len(pool.dense) // _SAMPLE + 1]
    columns = (column[column > 0] for column in abs(pool.dense[rows] - pool.dense[rows - 1]).T)
    return np.array([np.quantile(column, 0.8, method="lower") if len(column) else np.inf for column in columns])


def _relative(pool: Candidates, tuneable: Flags) -> tuple[Doubles, Flags]:
    """The dense values less those of their sentence's first candidate, and the features in which some were clipped."""
    sentences = owners(pool.offsets)
    relative = pool.dense - pool.dense[pool.offsets[:-1]][sentences]
    typical = _typical_differences(pool)
    is_clipped = tuneable & (abs(relative).max(axis=0) > OUTLYING * typical)
    for column in np.flatnonzero(is_clipped):
        values = pool.dense[:, column]
        medians = values[np.lexsort((values, sentences))][(pool.offsets[:-1] + pool.offsets[1:]) // 2]
        values = values - medians[sentences]
        values = np.where(abs(values) > OUTLYING * typical[column], CLIPPED * typical[column] * np.sign(values), values)
        relative[:, column] = values - values[pool.offsets[:-1]][sentences]
    return relative, is_clipped


def _clipped_sparse(sparse: Sparse) -> Doubles:
    """Here a feature's typical size is the median of its values'."""
    sizes = abs(sparse.values)
    counts = np.bincount(sparse.columns)
    middles = (counts.cumsum() - counts // 2 - 1)[sparse.columns]
    typical = sizes[np.lexsort((sizes, sparse.columns))][middles]
    is_outlying = (typical > 0) & (sizes > OUTLYING * typical)
    return np.where(is_outlying, CLIPPED * typical * np.sign(sparse.values), sparse.values)


def _spreads(differences: Doubles, columns: Ints, width: int) -> Doubles:
    """Each column's root mean square, over its entries that are not 0."""
    counts = np.bincount(columns, differences != 0, width)
    return np.asarray(np.sqrt(np.bincount(columns, differences**2, width) / counts.clip(1)))


def rescaled(pool: Candidates, tuneable: Flags) -> tuple[Candidates, Doubles]:
    """Also gives the factor of each dense and sparse feature."""
    n, width = pool.dense.shape
    relative, is_clipped = _relative(pool, tuneable[:width])
    values = _clipped_sparse(pool.sparse)
    columns = np.concatenate([np.tile(np.arange(width, dtype=np.int32), n), width + pool.sparse.columns])
    spreads = _spreads(np.concatenate([relative.ravel(), values]), columns, len(tuneable))
    is_usual = (spreads == 0) | ((USUAL[0] <= spreads) & (spreads <= USUAL[1]))
    factors = np.where(is_usual, 1, math.sqrt(USUAL[0] * USUAL[1]) / spreads.clip(1e-300))
    stays = is_usual[:width] & (spreads[:width] > 0) & ~is_clipped
    dense = np.where(stays, pool.dense, relative * factors[:width])
    sparse = pool.sparse._replace(values=values * factors[width:][pool.sparse.columns])
    return replace(pool, dense=dense, sparse=sparse), factors

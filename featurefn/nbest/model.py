"""A configuration's linear model over an n-best list."""

import logging
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from string import digits

import numpy as np

from featurefn.arrays import Doubles, Flags, Ints, sum_ragged
from featurefn.config import Config, is_sparse
from featurefn.errors import InputError
from featurefn.features import Feature, load_feature
from featurefn.features.moses import MOSES_FEATURES
from featurefn.features.registry import is_available
from featurefn.files import PathLike, TextFile
from featurefn.nbest.lists import NBest, Sparse, first_layout, scan_lists
from featurefn.symbols import Symbols
from featurefn.trees import Trees

log = logging.getLogger(__name__)


def model_scores(dense: Doubles, sparse: Sparse, weights: Doubles) -> Doubles:
    """Weighted sums. `weights` has the dense columns, then the sparse ones."""
    width = dense.shape[1]
    # Not a matrix product, whose rounding differs from row to row: equal candidates must tie.
    totals: Doubles = (dense * weights[:width]).sum(axis=1)
    return totals + sum_ragged(sparse.offsets, sparse.values * weights[width:][sparse.columns])


@dataclass(frozen=True)
class ScoredLists:
    lists: NBest
    dense: Doubles  # the list's columns, then the computed ones


class LinearModel:
    """The features in play for one list: those that it holds are kept, and others are computed."""

    def __init__(self, config: Config, nbest: PathLike, threads: int | None = None) -> None:
        self.config, self._file = config, TextFile(nbest)
        self.kept = first_layout(self._file)
        self.computed: dict[str, Feature] = {}
        for name, line in config.features.items():
            if name not in self.kept and (is_available(line.type) or line.type not in MOSES_FEATURES):
                if is_sparse(name):
                    raise line.error(f"the name {name} holds _, which marks sparse features; choose another")
                self.computed[name] = load_feature(line, threads)
        self._check_weight_names()

        self.columns: dict[str, Ints] = {}
        """For each feature in play, the indices of its columns among its own weights."""
        self._given: dict[str, Doubles] = {}
        free: list[bool] = []
        for name, width in (self.kept | {name: len(f.names) for name, f in self.computed.items()}).items():
            free += self._add_columns(name, width)
        self.tuneable: Flags = np.array(free, bool)
        log.info("kept from the list: %s", ", ".join(self.kept) or "nothing")
        log.info("computed: %s", ", ".join(self.computed) or "nothing")

    def _check_weight_names(self) -> None:
        known = [*self.kept, *(name for name in self.config.features if name not in self.kept)]
        for name, line in self.config.weights.items():
            stem = name.rstrip(digits)
            if not (name in known or is_sparse(name) or (stem in MOSES_FEATURES and not is_available(stem))):
                raise line.error(f"no feature is named {name}; add its [feature] line, or use: {', '.join(known)}")

    def _add_columns(self, name: str, width: int) -> list[bool]:
        """Records a feature's weights, and returns which of its columns may be tuned."""
        line, weights = self.config.features.get(name), self.config.weights.get(name)
        if line is None and weights is None:
            message = f"the list's feature {name} has no weight; add `{name}={' 0' * width}` under [weight]"
            raise InputError(message, self.config.path)
        # Moses leaves the untuneable components of a feature out of its lists.
        partial = line is not None and name in self.kept and len(line.tuneable) > width == sum(line.tuneable)
        total = len(line.tuneable) if line and partial else width
        free = line.tuneable_mask(total) if line else [True] * total
        if weights is None:
            log.info("%s has no line under [weight], so its weights are 1", name)
        elif len(weights.values) != total:
            raise weights.error(f"{name} has {total} scores but {len(weights.values)} weights; give one for each")
        self._given[name] = np.array(weights.values) if weights else np.ones(total)
        self.columns[name] = (np.flatnonzero(free) if partial else np.arange(total)).astype(np.int32)
        return [free[column] for column in self.columns[name]]

    def weights(self, names: Symbols) -> Doubles:
        """The configuration's weights: of the dense columns, then of each of a list's feature names."""
        dense = [self._given[name][columns] for name, columns in self.columns.items()]
        return np.concatenate([*dense, names.map(self._sparse_weights)])

    def _sparse_weights(self, names: Sequence[str]) -> Doubles:
        given = self.config.weights
        return np.array([given[name].values[0] if name in given else 0.0 for name in names])

    def named(self, weights: Doubles, names: Symbols) -> dict[str, list[float]]:
        """The inverse of `weights`. A sparse weight of 0 is left out, unless the configuration has it."""
        named, start = {}, 0
        for name, columns in self.columns.items():
            values = self._given[name].copy()
            values[columns] = weights[start : start + len(columns)]
            named[name], start = values.tolist(), start + len(columns)
        for name, weight in zip(names.strings, weights[start:].tolist(), strict=True):
            if is_sparse(name) and (weight or name in self.config.weights):
                named[name] = [weight]
        return named

    def score_lists(
        self, source: Trees | None, needs: Set[str] = frozenset(), symbols: Symbols | None = None
    ) -> Iterator[ScoredLists]:
        """Reads the list, once, and computes its features. `needs` adds to what they need."""
        needs = frozenset(needs).union(*(feature.needs for feature in self.computed.values()))
        for lists in scan_lists(self._file, needs, source, symbols or Symbols()):
            yield ScoredLists(lists, np.hstack([lists.dense, *self._compute(lists)]))

    def _compute(self, lists: NBest) -> Iterator[Doubles]:
        for name, feature in self.computed.items():
            scores = np.asarray(feature.score(lists.translations), np.float64)
            shape = len(lists.dense), len(feature.names)
            if scores.shape != shape or not np.isfinite(scores).all():
                message = f"{name} gave scores of shape {scores.shape}; it must give {shape} finite ones"
                raise self.config.features[name].error(message)
            yield scores

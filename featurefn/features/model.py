"""A configuration's linear model: its features, their columns and their weights."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from string import digits

import numpy as np

from featurefn.arrays import Doubles, Flags, Ints, sum_ragged
from featurefn.errors import InputError
from featurefn.features.config import Config, is_sparse
from featurefn.features.moses import MOSES_FEATURES
from featurefn.features.protocol import Feature, Translations
from featurefn.features.registry import is_available, is_only_in_moses, load_feature
from featurefn.features.sparse import Sparse, sparse_key
from featurefn.symbols import Symbols

log = logging.getLogger(__name__)


def model_scores(dense: Doubles, sparse: Sparse, weights: Doubles) -> Doubles:
    """Weighted sums. `weights` has the dense columns, then the sparse ones."""
    width = dense.shape[1]
    # Not a matrix product, whose rounding differs from row to row: equal candidates must tie.
    totals: Doubles = (dense * weights[:width]).sum(axis=1)
    return totals + sum_ragged(sparse.offsets, sparse.values * weights[width:][sparse.columns])


class LinearModel:
    """Features whose scores are given (`kept`, with their widths) come first; the others are computed."""

    def __init__(
        self,
        config: Config,
        kept: Mapping[str, int],
        threads: int | None = None,
        loaded: Mapping[str, Feature] | None = None,
    ) -> None:
        """`loaded` has features of the configuration that need not be loaded again."""
        self.config = config
        self.kept = dict(kept)
        self.computed: dict[str, Feature] = {}
        for name, line in config.features.items():
            if name not in self.kept and not is_only_in_moses(line):
                self.computed[name] = (loaded or {}).get(name) or load_feature(line, threads)
        self._check_weight_names()

        self.columns: dict[str, Ints] = {}
        """For each feature in play, the indices of its columns among its own weights."""
        self.given = {name: list(line.values) for name, line in config.weights.items()}
        free: list[bool] = []
        for name, width in (self.kept | {name: len(f.names) for name, f in self.computed.items()}).items():
            free += self._add_columns(name, width)
        self._free = free
        has_sparse = [name for name, feature in self.computed.items() if type(feature).sparse is not Feature.sparse]
        self.sparse_prefixes = tuple(f"{name}_" for name in has_sparse)
        self.needs = frozenset[str]().union(*(feature.needs for feature in self.computed.values()))

    def _check_weight_names(self) -> None:
        known = [*self.kept, *(name for name in self.config.features if name not in self.kept)]
        for name, line in self.config.weights.items():
            stem = name.rstrip(digits)
            if name in known or (stem in MOSES_FEATURES and not is_available(stem)):
                continue
            if not is_sparse(name) or len(line.values) > 1:
                raise line.error(f"no feature is named {name}; add its [feature] line, or use: {', '.join(known)}")

    def _add_columns(self, name: str, width: int) -> list[bool]:
        """Records a feature's weights, and returns which of its columns may be tuned."""
        line = self.config.features.get(name)
        weights = self.config.weights.get(name)
        if line is None and weights is None:
            message = f"the list's feature {name} has no weight; add `{name}={' 0' * width}` under [weight]"
            raise InputError(message, self.config.path)
        partial = line is not None and name in self.kept and line.is_listed_in_part(width)
        total = len(line.tuneable) if line and partial else width
        free = line.tuneable_mask(total) if line else [True] * total
        if weights is None and total:
            log.info("%s has no line under [weight], so its weights are 1", name)
            self.given[name] = [1.0] * total
        elif weights and len(weights.values) != total:
            raise weights.error(f"{name} has {total} scores but {len(weights.values)} weights; give one for each")
        self.columns[name] = (np.flatnonzero(free) if partial else np.arange(total)).astype(np.int32)
        return [free[column] for column in self.columns[name]]

    @property
    def sparse_names(self) -> list[str]:
        """Those that the configuration has weights for."""
        return [name for name in self.given if self._is_sparse(name)]

    def _is_sparse(self, name: str) -> bool:
        return is_sparse(name) and name not in self.columns and name not in self.config.features

    def weights(self, names: Symbols, named: Mapping[str, Sequence[float]] | None = None) -> Doubles:
        """The configuration's weights, or the `named` ones: of the dense columns, then of each feature name."""
        given = self.given if named is None else named
        dense = [np.array(given.get(name, ()), float)[columns] for name, columns in self.columns.items()]
        return np.concatenate([*dense, [given[name][0] if name in given else 0.0 for name in names.strings]])

    def tuneable(self, names: Symbols, frozen: Sequence[str] = ()) -> Flags:
        """Which of the `weights` may change. `frozen` are names or glob patterns."""
        owners = [*(name for name, columns in self.columns.items() for _ in columns), *names.strings]
        fixed = tuple(f"{name}_" for name, line in self.config.features.items() if line.tuneable == (False,))
        free = np.array(self._free + [not name.startswith(fixed) for name in names.strings], bool)
        for pattern in frozen:
            matched = np.array([fnmatchcase(name, pattern) or name == pattern for name in owners], bool)
            if not (matched.any() or is_sparse(pattern)):
                raise InputError(f"no feature to freeze is named {pattern}; use: {', '.join(self.columns)}")
            free &= ~matched
        return free

    def named(self, weights: Doubles, names: Symbols) -> dict[str, list[float]]:
        """The inverse of `weights`. A sparse weight of 0 is left out, unless the configuration has it."""
        named: dict[str, list[float]] = {}
        start = 0
        for name, columns in self.columns.items():
            values = np.array(self.given.get(name, ()), float)
            values[columns] = weights[start : start + len(columns)]
            named |= {name: values.tolist()} if len(values) else {}
            start += len(columns)
        for name, weight in zip(names.strings, weights[start:].tolist(), strict=True):
            if self._is_sparse(name) and (weight or name in self.given):
                named[name] = [weight]
        return named

    def template(self, names: Iterable[str]) -> str:
        """For the % operator: these features' dense scores as a list has them, each after a space."""
        widths = {name.replace("%", "%%"): len(self.columns[name]) for name in names}
        return "".join(f" {name}={' %.7g' * width}" for name, width in widths.items() if width)

    def compute(self, name: str, batch: Translations) -> Doubles:
        """One feature's dense scores, checked."""
        feature = self.computed[name]
        scores = np.asarray(feature.score(batch), np.float64)
        shape = len(batch), len(feature.names)
        if scores.shape != shape or not np.isfinite(scores).all():
            raise self.config.features[name].error(
                f"{name} gave scores of shape {scores.shape}; it must give {shape} finite ones"
            )
        return scores

    def compute_sparse(
        self, batch: Translations, features: Iterable[str] | None = None
    ) -> list[dict[str, float]] | None:
        """Each translation's sparse values under their full names; None if no feature has any."""
        rows: list[dict[str, float]] | None = None
        for name in self.computed if features is None else features:
            if (found := self.computed[name].sparse(batch)) is None:
                continue
            rows = rows or [{} for _ in range(len(batch))]
            values = list(found)
            if len(values) != len(rows) or not all(math.isfinite(v) for row in values for v in row.values()):
                raise self.config.features[name].error(f"{name} must give finite sparse values for each translation")
            for row, own in zip(rows, values, strict=True):
                row |= {f"{name}_{sparse_key(key)}": float(value) for key, value in own.items() if value}
        return rows

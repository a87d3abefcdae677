"""What an optimiser chooses among."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and most lists have no sparse feature

from cython_ext.containers.rows import distinct
from featurefn.arrays import Array, Doubles, Ints, argmax_ragged, join_offsets, offsets_of, owners
from featurefn.features.model import model_scores
from featurefn.features.sparse import Sparse


@dataclass(frozen=True)
class Candidates:
    """The features and metric statistics of each sentence's candidates."""

    offsets: Ints
    dense: Doubles
    sparse: Sparse
    statistics: Array
    remainders: Doubles | None = None  # what each model score holds beyond the weighted features

    @property
    def fixed(self) -> Doubles:
        """The `remainders`, or zeros."""
        return np.zeros(len(self.dense)) if self.remainders is None else self.remainders

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        sparse = Sparse.join([part.sparse for part in parts])
        dense = np.vstack([part.dense for part in parts])
        statistics = np.vstack([part.statistics for part in parts])
        remainders = np.concatenate([part.fixed for part in parts])
        return cls(join_offsets([part.offsets for part in parts]), dense, sparse, statistics, remainders)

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
        values = np.column_stack([self.dense, self.fixed]) + 0.0  # adding 0 makes -0.0 and 0.0 alike
        bits = np.ascontiguousarray(values).view(np.int32)
        kept = distinct(np.column_stack([sentences, self._sparse_kinds(), bits]))[0]
        return self.take(kept, offsets_of(np.bincount(sentences[kept])))

    def take(self, rows: Array, offsets: Ints) -> Candidates:
        return Candidates(offsets, self.dense[rows], self.sparse.take(rows), self.statistics[rows], self.fixed[rows])

    def merged(self, other: Candidates) -> Candidates:
        """The distinct candidates of both, sentence by sentence."""
        order = np.argsort(np.concatenate([owners(self.offsets), owners(other.offsets)]), kind="stable")
        return Candidates.join([self, other]).take(order, self.offsets + other.offsets).distinct

    def chosen_statistics(self, weights: Doubles) -> Array:
        """The summed statistics of the candidates that `rescore` would choose with these weights."""
        chosen = argmax_ragged(self.offsets, model_scores(self.dense, self.sparse, weights) + self.fixed)
        return np.asarray(self.statistics[chosen].sum(axis=0))

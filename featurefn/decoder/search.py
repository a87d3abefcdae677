"""The decoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cython_ext.search.chart import Chart
from cython_ext.search.columns import Columns
from cython_ext.search.hypergraph import Hypergraph
from cython_ext.search.kbest import KBest
from cython_ext.search.scoring import Scoring
from featurefn.arrays import Doubles
from featurefn.decoder.feature import TreeRules
from featurefn.decoder.hypergraph import HypergraphBuilder, translations_of
from featurefn.decoder.scorers import compiled_scorer
from featurefn.errors import InputError
from featurefn.features import Feature, IncrementalFeature, LocalFeature, Translations
from featurefn.features.config import Config, read_config
from featurefn.features.model import LinearModel
from featurefn.insertion import InsertionPosition
from featurefn.io.files import PathLike
from featurefn.runtime.threads import map_ordered
from featurefn.trees import Trees
from featurefn.trees.coverage import check_scheme, review_words, schemes_checked

RERANKED = 100  # translations that a feature outside the search chooses among


@dataclass(frozen=True)
class Decoded:
    """One sentence's distinct translations, best first."""

    translations: Translations
    dense: Doubles  # in the order of the decoder's `model.columns`
    sparse: list[dict[str, float]]
    totals: Doubles


def _weighted(scores: Doubles, weights: Doubles) -> Doubles:
    """Not a matrix product, which may start BLAS's threads beside ours."""
    totals: Doubles = np.einsum("ij,j", scores, weights)
    return totals


class Decoder:
    """Translates trees with a system's configuration. Keyword arguments override its `SearchSettings`."""

    def __init__(self, config: Config | PathLike, **settings: Any) -> None:
        config = read_config(config)
        self.model = LinearModel(config, {}, threads=1)
        features = self.model.computed
        for name in config.features.keys() - features.keys():
            raise config.features[name].error(f"only Moses can score {name}; remove the line to decode here")
        tables = {name: feature for name, feature in features.items() if isinstance(feature, TreeRules)}
        if len(tables) != 1:
            raise InputError("decoding needs one TreeRules line; use the system.ini of `featurefn train`", config.path)
        ((self._rules, rules),) = tables.items()
        self.table = rules.table
        self.settings = replace(rules.settings, **{key: value for key, value in settings.items() if value is not None})
        inserters = {name: f.model for name, f in features.items() if isinstance(f, InsertionPosition) and not f.rerank}
        self._insertion = next(iter(inserters), "")
        self._insertion_model = inserters.get(self._insertion)
        if not inserters and self.settings.insertion == "best":
            raise InputError(
                "insertion=best needs an InsertionPosition line; add one, or choose all or glue", config.path
            )
        self._incremental = {
            name: f for name, f in features.items() if isinstance(f, IncrementalFeature) and f.in_search
        }
        self._local = [name for name, feature in features.items() if isinstance(feature, LocalFeature)]
        in_search = {self._rules, self._insertion, *self._incremental, *self._local}
        has_sparse = any(type(feature).sparse is not Feature.sparse for feature in self._incremental.values())
        self._reranks = has_sparse or not features.keys() <= in_search
        self.weights = dict(self.model.given)
        """By feature name. Replace them to decode with others."""

    def _weights(self, name: str) -> Doubles:
        """The name "" stands for the InsertionPosition of a system that has none."""
        if not name:
            return np.zeros(len(InsertionPosition.names))
        weights = np.array(self.weights.get(name, ()), float)
        if len(weights) != (width := len(self.model.computed[name].names)) or not np.isfinite(weights).all():
            raise InputError(f"{name} has the weights {weights.tolist()}; give {width} finite ones")
        return weights

    def _sparse_totals(self, rows: list[dict[str, float]]) -> Doubles:
        totals = [sum(self.weights.get(name, [0])[0] * value for name, value in row.items()) for row in rows]
        return np.array(totals, float)

    def _estimate(self, rules: Translations) -> Doubles:
        total = np.zeros(len(rules))
        for name, feature in self._incremental.items():
            estimates = np.asarray(feature.estimate(rules), float)
            shape = len(rules), len(feature.names)
            if estimates.shape != shape or not np.isfinite(estimates).all():
                finding = f"{name} gave estimates of shape {estimates.shape}; it must give {shape} finite ones"
                raise self.model.config.features[name].error(finding)
            total += _weighted(estimates, self._weights(name))
        return total

    def hypergraph(self, source: Trees) -> Hypergraph:
        """That of one tree that has words."""
        weights = np.concatenate([self._weights(self._rules), self._weights(self._insertion)])
        builder = HypergraphBuilder(self.table, self._insertion_model, self.settings, weights, self._estimate)
        return builder.build(source)

    def _score_rules(self, graph: Hypergraph, rules: Translations) -> Doubles:
        """Adds what the local features give each rule to its edge, and returns their dense scores side by side."""
        scores = [np.empty((len(rules), 0))]
        for name in self._local:
            scores.append(self.model.compute(name, rules))
            graph.add_local_scores(_weighted(scores[-1], self._weights(name)))
        if sparse := self.model.compute_sparse(rules, self._local):
            graph.add_local_scores(self._sparse_totals(sparse))
        return np.ascontiguousarray(np.hstack(scores))

    def _search(self, source: Trees, n: int) -> tuple[Translations, dict[str, Doubles]]:
        """Up to n translations, and the scores of the features that guided the search."""
        graph = self.hypergraph(source)
        for column in graph.rules:
            column.flags.writeable = False  # the search goes on reading them
        rules = translations_of(graph.rules, self.table, source)
        local_scores = self._score_rules(graph, rules)
        scorers = [compiled_scorer(feature, rules) for feature in self._incremental.values()]
        scoring = Scoring(list(self._incremental), scorers, list(map(self._weights, self._incremental)))
        best = KBest(Chart(graph, scoring, self.settings.trees), n)

        names = [self._rules, self._insertion, *self._incremental, *self._local]
        ends = np.cumsum([len(self._weights(name)) for name in names])
        scores = dict(zip(names, np.hsplit(best.scores(local_scores), ends[:-1]), strict=True))
        return translations_of(best.trees(), self.table, source, rooted=True), scores

    def _nothing(self, source: Trees) -> tuple[Translations, dict[str, Doubles]]:
        """The translation of an empty sentence."""
        offsets = np.zeros(2, np.int32)
        none = np.zeros(0, np.int32)
        columns = Columns(offsets, none, none, none, none, offsets, none, none)
        scores = {self._rules: np.zeros((1, len(TreeRules.names)))}
        return translations_of(columns, self.table, source, rooted=True), scores

    def translate(self, source: Trees, n: int = 1) -> Decoded:
        """Up to n translations of a batch of one tree. Threads may call it at the same time."""
        if len(source) != 1 or n < 1:
            raise InputError(f"translate takes one tree and n of at least 1, not {len(source)} and {n}; see decode")
        if len(source.words):
            found, scores = self._search(source, max(n, RERANKED) if self._reranks else n)
        else:
            found, scores = self._nothing(source)
        names = list(self.model.computed)
        dense = np.hstack([scores[name] if name in scores else self.model.compute(name, found) for name in names])
        sparse = self.model.compute_sparse(found) or [{} for _ in range(len(found))]
        totals = _weighted(dense, np.concatenate([self._weights(name) for name in names])) + self._sparse_totals(sparse)
        order = np.argsort(-totals, kind="stable")[:n]
        return Decoded(found.take(order), dense[order], [sparse[row] for row in order], totals[order])

    def review(self, source: Trees, any_scheme: bool = False) -> None:
        """Warns if the rules know few of the words. Refuses trees of another scheme, unless `any_scheme` is set."""
        name = self.model.config.path
        known = self.table.source_symbols
        review_words(name, source, known)
        with schemes_checked(any_scheme):
            check_scheme(name, source, tags=known, labels=known)

    def decode(self, trees: Trees, n: int = 1, threads: int | None = None) -> Iterator[Decoded]:
        """Each tree's translations, in order. Their `source` is their own tree alone."""
        trees.symbols.map(self.table.symbols.add_all)  # before the threads start, so that ids are always the same
        return map_ordered(lambda row: self.translate(trees.take([row]), n), range(len(trees)), threads)

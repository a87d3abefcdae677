"""The decoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from cython_ext.search.chart import Chart
from featurefn.arrays import Doubles, Growing, Ints, sum_ragged, take_ragged
from featurefn.decoder.derivations import translations_of
from featurefn.decoder.edges import EdgeBuilder, Edges
from featurefn.decoder.feature import TreeRules
from featurefn.decoder.matches import find_matches
from featurefn.errors import InputError
from featurefn.features import SLOT, Batch, IncrementalFeature, LocalFeature, Output, Translations
from featurefn.features.config import Config, read_config
from featurefn.features.model import LinearModel
from featurefn.insertion import InsertionPosition
from featurefn.io.files import PathLike
from featurefn.rules.spans import END, START
from featurefn.runtime.threads import check_cancelled, map_ordered
from featurefn.trees import Links, Trees
from featurefn.trees.coverage import check_scheme, review_words, schemes_checked

WAVES = 2  # batches per cell, after that of its corners: what one's scores reveal steers the next
RERANKED = 100  # translations that a feature outside the search chooses among


@dataclass(frozen=True)
class Decoded:
    """One sentence's distinct translations, best first."""

    translations: Translations
    dense: Doubles  # in the order of the decoder's `model.columns`
    sparse: list[dict[str, float]]
    totals: Doubles


class _Running:
    """An incremental feature's scorer, and what it has answered for each candidate so far."""

    def __init__(self, feature: IncrementalFeature, rules: Translations) -> None:
        self.feature, self.scorer = feature, feature.for_sentence(rules)
        self.scores, self.states = Growing(np.float64, len(feature.names)), Growing(np.int32, feature.state_width)

    def extend(self, rules: Ints, offsets: Ints, children: Ints, slots: Ints) -> Output:
        out = Output.zeros(len(rules), self.feature)
        self.scorer.extend(Batch(rules, offsets, self.states.array.take(children, axis=0), slots), out)
        self.scores.extend(out.scores)
        self.states.extend(out.states)
        return out

    def finish(self, candidates: Ints) -> Doubles:
        scores = np.zeros((len(candidates), len(self.feature.names)))
        self.scorer.finish(self.states.array[candidates], scores)
        return scores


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
        inside = {self._rules, self._insertion, *self._incremental, *self._local}
        self._finished = [name for name in features if name not in inside]
        self.weights = dict(self.model.given)
        """By feature name. Replace them to decode with others."""

    def _weights(self, name: str) -> Doubles:
        return np.array(self.weights.get(name, ()) if name else (0, 0), float)

    def _sparse_totals(self, rows: list[dict[str, float]]) -> Doubles:
        return np.array(
            [sum(self.weights.get(name, [0])[0] * value for name, value in row.items()) for row in rows], float
        )

    def _guess(self, sides: Trees) -> Doubles:
        batch = Translations(sides, np.zeros(len(sides), np.int32), sides)
        return sum(
            (f.estimate(batch) @ self._weights(name) for name, f in self._incremental.items()), np.zeros(len(sides))
        )

    def edges(self, source: Trees) -> Edges:
        """The hypergraph of one projective tree that has words."""
        passed = source.symbols.map(self.table.symbols.add_all)[source.words]
        weights = self._weights(self._rules), self._weights(self._insertion)
        builder = EdgeBuilder(self.table, self._insertion_model, self.settings, *weights, self._guess)
        return builder.build(find_matches(self.table, source, passed, self.settings))

    def _fill(self, chart: Chart, edges: Edges, running: dict[str, _Running]) -> tuple[Ints, Ints]:
        """Searches the cells, shortest first. Returns each candidate's rule, and the whole sentence's hypotheses."""
        text, rule_of = edges.rules.text, Growing(np.int32)
        slot_rows = np.flatnonzero(text.words == SLOT)
        slots = (slot_rows - text.offsets[text.owners[slot_rows]]).astype(np.int32)
        weights = [self._weights(name) for name in running]
        sizes = [2 * self.settings.beam, *[-(-self.settings.beam // WAVES)] * WAVES]
        levels = np.flatnonzero(np.diff(edges.cells[:, END] - edges.cells[:, START], prepend=0, append=0))
        for first, end in pairwise(levels.tolist()):
            for size in sizes:
                check_cancelled()
                rules, children = chart.propose(first, end, size)
                if not len(rules):
                    break
                offsets, rows = take_ragged(edges.slot_offsets, rules)
                settled, estimates, states = (
                    np.zeros(len(rules)),
                    np.zeros(len(rules)),
                    [np.empty((len(rules), 0), np.int32)],
                )
                for feature, weight in zip(running.values(), weights, strict=True):
                    out = feature.extend(rules, offsets, children, slots[rows])
                    settled += out.scores @ weight
                    estimates += out.estimates @ weight
                    states.append(out.states)
                if not np.isfinite(settled + estimates).all():
                    raise InputError(f"one of {', '.join(running)} gave a score that is not finite; mend that feature")
                chart.accept(settled, estimates, np.hstack(states))
                rule_of.extend(rules)
            tops = chart.close()
        return rule_of.array, tops

    def _search(self, source: Trees, n: int) -> tuple[Translations, dict[str, Doubles]]:
        edges = self.edges(source)
        rules = edges.rules
        static = {self._rules: edges.scores} | {name: self.model.compute(name, rules) for name in self._local}
        static |= {self._insertion: edges.insertion} if self._insertion else {}
        scores = sum((values @ self._weights(name) for name, values in static.items()), np.zeros(len(rules)))
        if sparse := self.model.compute_sparse(rules, self._local):
            scores += self._sparse_totals(sparse)
        words = np.where(rules.text.words == SLOT, np.int32(-1), rules.text.words)
        chart = Chart(edges, rules.text.offsets, words, scores, scores + edges.guesses, self.settings.trees)
        running = {name: _Running(feature, rules) for name, feature in self._incremental.items()}
        rule_of, tops = self._fill(chart, edges, running)

        endings = {name: feature.finish(tops) for name, feature in running.items()}
        total = sum((values @ self._weights(name) for name, values in endings.items()), np.zeros(len(tops)))
        chosen, offsets, steps, children = chart.best_derivations(tops, total, n)
        dense = {name: sum_ragged(offsets, values[rule_of[steps]]) for name, values in static.items()}
        dense |= {
            name: sum_ragged(offsets, f.scores.array[steps]) + endings[name][chosen] for name, f in running.items()
        }
        return translations_of(rules, rule_of[steps], children, offsets[1:] - 1), dense

    def _nothing(self, source: Trees) -> tuple[Translations, dict[str, Doubles]]:
        """The translation of an empty sentence."""
        offsets, none = np.zeros(2, np.int32), np.zeros(0, np.int32)
        trees = self.table.no_trees.rebuilt(offsets, none, rooted=True)
        return Translations(trees, offsets[:1], trees, Links(offsets, none, none), source), {
            self._rules: np.zeros((1, len(TreeRules.names)))
        }

    def translate(self, source: Trees, n: int = 1) -> Decoded:
        """Up to n translations of a batch of one tree."""
        source = source.projective()
        reranks = self._finished or any(type(f).sparse is not LocalFeature.sparse for f in self._incremental.values())
        found, dense = (
            self._search(source, max(n, RERANKED) if reranks else n) if len(source.words) else self._nothing(source)
        )
        columns = np.hstack(
            [dense[name] if name in dense else self.model.compute(name, found) for name in self.model.computed]
        )
        sparse = self.model.compute_sparse(found) or [{} for _ in range(len(found))]
        totals = columns @ np.concatenate([self._weights(name) for name in self.model.computed]) + self._sparse_totals(
            sparse
        )
        order = np.argsort(-totals, kind="stable")[:n]
        return Decoded(found.take(order), columns[order], [sparse[row] for row in order], totals[order])

    def review(self, source: Trees, any_scheme: bool = False) -> None:
        """Warns if the rules know few of the words. Refuses trees of another scheme, unless `any_scheme` is set."""
        name, known = self.model.config.path, self.table.source_symbols
        review_words(name, source, known)
        with schemes_checked(any_scheme):
            check_scheme(name, source, tags=known, labels=known)

    def decode(self, trees: Trees, n: int = 1, threads: int | None = None) -> Iterator[Decoded]:
        """Each tree's translations, in order. Their `source` is their own tree alone."""
        trees.symbols.map(self.table.symbols.add_all)  # before the threads start, so that ids are always the same
        return map_ordered(lambda row: self.translate(trees.take([row]), n), range(len(trees)), threads)

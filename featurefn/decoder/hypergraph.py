"""From a sentence to its hypergraph: steps 1 to 4 of `cython_ext.search`, and the calls to models between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cython_ext.search.columns import Columns
from cython_ext.search.floating import FloatingSubtrees
from cython_ext.search.hypergraph import Hypergraph
from cython_ext.search.matching import Matches
from cython_ext.search.sides import TargetSides
from featurefn.arrays import Array, Doubles
from featurefn.decoder.feature import SearchSettings, TreeRules
from featurefn.features import Translations
from featurefn.insertion import Examples, InsertionModel, InsertionPosition
from featurefn.io.modelfile import named_as_damage
from featurefn.rules.table import RuleTable, label_keys, parent_tags
from featurefn.runtime.threads import check_cancelled
from featurefn.trees import Links, ParallelTrees, Trees

EDGE_SCORES = (*TreeRules.names, *InsertionPosition.names)
"""The scores that an edge has of itself."""

_COLUMNS = {name: column for column, name in enumerate(EDGE_SCORES)}


def translations_of(columns: Columns, table: RuleTable, source: Trees, *, rooted: bool = False) -> Translations:
    """Rules, or if they are `rooted` finished translations, of the one sentence in `source`."""
    trees = table.no_trees.rebuilt(
        columns.offsets, columns.heads, rooted=rooted, words=columns.words, tags=columns.tags, labels=columns.labels
    )
    links = Links(columns.link_offsets, columns.link_sources, columns.link_targets)
    return Translations(trees, np.zeros(len(trees), np.int32), trees, links, source)


@dataclass(frozen=True)
class HypergraphBuilder:
    table: RuleTable
    insertion_model: InsertionModel | None
    settings: SearchSettings
    weights: Doubles  # of `EDGE_SCORES`
    estimate: Callable[[Translations], Doubles]  # what features will give the words of each rule, weighted

    def build(self, source: Trees) -> Hypergraph:
        """For one tree that has words. Features see it as it is given, and the search sees it projective."""
        projective = source.projective()
        sides = self._target_sides(projective)
        sides.prune(self.estimate(translations_of(sides.trees(), self.table, source)), self.settings.table_limit)
        floating = FloatingSubtrees(sides)
        examples = self._examples(floating, projective)
        floating.choose(examples, self._log_probabilities(examples), self.settings)
        return Hypergraph(floating, self.table, self._root_keys(projective), self.settings, check_cancelled)

    def _target_sides(self, source: Trees) -> TargetSides:
        table = self.table
        words = source.symbols.map(table.source_symbols.lookup)[source.words]
        passed_words = source.symbols.map(table.symbols.add_all)[source.words]
        with named_as_damage(table.path):
            matches = Matches(table.trie, words, source.heads, table.short_spans, self.settings.floats)
            return TargetSides(matches, table, passed_words, self.weights, _COLUMNS, self.settings.insertion != "glue")

    def _examples(self, floating: FloatingSubtrees, source: Trees) -> Examples:
        columns, trees, inserted, parents = floating.questions
        contexts = translations_of(columns, self.table, source)
        assert contexts.trees is not None and contexts.links is not None
        pairs = ParallelTrees(source, contexts.trees, contexts.links)
        return Examples.of(pairs, contexts.sentences, trees, inserted, parents, np.full_like(trees, -1))

    def _log_probabilities(self, examples: Examples) -> Doubles:
        if self.insertion_model is None:
            return np.zeros(examples.offsets[-1])
        return self.insertion_model.log_probabilities(examples, threads=1)

    def _root_keys(self, source: Trees) -> Array:
        """For each source word, its `label_keys` with a target tag of 0."""
        ids = source.symbols.map(self.table.source_symbols.lookup)
        return label_keys(ids[source.labels], parent_tags(source, ids[source.tags]), np.zeros_like(source.tags))

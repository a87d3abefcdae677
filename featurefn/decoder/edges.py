"""A sentence's hypergraph: its rules with their floats in place, in bundles that share their child cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cython_ext.search.matching import MOST_FLOATS, Placer, assemble
from featurefn.arrays import Doubles, Ints, offsets_of, owners, ranks_within, take_ragged
from featurefn.decoder.feature import SearchSettings
from featurefn.decoder.floats import find_options
from featurefn.decoder.matches import COLUMN, Matches
from featurefn.features import Translations
from featurefn.insertion import InsertionModel
from featurefn.rules.spans import CROSSING, ROOT
from featurefn.rules.table import RuleTable, label_keys, parent_tags
from featurefn.trees import Links, Trees


@dataclass(frozen=True)
class Edges:
    cells: Ints
    cell_bundles: Ints  # offsets: cut the bundles into cells
    bundle_rules: Ints  # offsets
    child_offsets: Ints  # cut `child_cells` into bundles
    child_cells: Ints
    rules: Translations
    slot_offsets: Ints  # cut `slot_children` into rules
    slot_children: Ints  # for each slot, which of its bundle's children fills it
    scores: Doubles  # [rules, TreeRules.names]
    insertion: Doubles  # [rules, 2]: the log-probability of its floats' positions, and their number
    guesses: Doubles  # [rules]: the weighted estimate for its words


@dataclass(frozen=True)
class EdgeBuilder:
    table: RuleTable
    model: InsertionModel | None
    settings: SearchSettings
    rule_weights: Doubles
    insertion_weights: Doubles
    guess: Callable[[Trees], Doubles]

    def _best_sides(self, matches: Matches) -> tuple[Matches, Doubles]:
        sides = matches.sides
        guesses = self.guess(sides.trees)
        order = np.lexsort((-(sides.scores @ self.rule_weights + guesses), sides.groups))
        is_join = sides.scores[order, COLUMN["rules"]] == 0
        kept = order[(ranks_within(sides.groups[order]) < self.settings.table_limit) | is_join]
        return replace(matches, sides=sides.take(kept)), guesses[kept]

    def _relabel(self, matches: Matches, rules: Trees, roots: Ints) -> Trees:
        """Gives a rule's one root the label that the source root's relation suggests here."""
        source, rule_of = matches.source, rules.owners
        rows = np.flatnonzero(rules.heads < 0)
        rows = rows[(np.bincount(rule_of[rows])[rule_of[rows]] == 1) & (roots[rule_of[rows]] >= 0)]
        ids, root = source.symbols.map(self.table.source_symbols.lookup), roots[rule_of[rows]]
        keys = label_keys(ids[source.labels[root]], parent_tags(source, ids[source.tags])[root], rules.tags[rows])
        labels = rules.labels.copy()
        labels[rows] = self.table.root_labels(keys, labels[rows])
        return rules.unchecked(labels=labels)

    def build(self, matches: Matches) -> Edges:
        matches, guesses = self._best_sides(matches)
        found, sides, cells = matches.found, matches.sides, matches.cells
        cuts, rule_of = take_ragged(offsets_of(np.bincount(sides.groups)), found["node"])
        options = find_options(matches, owners(cuts), rule_of, self.model, self.settings)
        placed = Placer().find(options.examples, options.offsets, options.keys, self.settings.insertion != "glue")
        uses = np.flatnonzero(options.usable)[placed[:, 0]]
        match_of, rule_of = owners(cuts)[uses], rule_of[uses]

        scores = sides.scores[rule_of]
        scores[:, COLUMN["crossing"]] = cells[found["cell"], CROSSING][match_of]
        scores[:, COLUMN["floats"]], scores[:, COLUMN["swapped_floats"]] = found["n_floats"][match_of], placed[:, 1]
        chances = np.append(options.log_probabilities, 0)[placed[:, -MOST_FLOATS:]].sum(axis=1)
        insertion = np.column_stack([chances, scores[:, COLUMN["floats"]]])
        priors = scores @ self.rule_weights + insertion @ self.insertion_weights + guesses[rule_of]
        order = np.lexsort((-priors, match_of))
        order = order[ranks_within(match_of[order]) < self.settings.beam]  # no later one could be reached
        match_of, rule_of, placed = match_of[order], rule_of[order], placed[order]

        offsets, origins, heads, slot_offsets, slot_children, *links = assemble(
            sides.trees,
            sides.aligned,
            found.view(np.int32).reshape(len(found), -1),
            match_of,
            rule_of,
            placed[:, 2 : 2 + MOST_FLOATS],
            placed[:, -MOST_FLOATS:],
            options.points,
            options.parents,
        )
        columns = {
            name: np.append(getattr(sides.trees, name), np.int32(0))[origins] for name in ("words", "tags", "labels")
        }
        rules = sides.trees.rebuilt(offsets, heads, rooted=False, **columns)
        rules = self._relabel(matches, rules, cells[found["cell"], ROOT][match_of])
        has_child = np.hstack(
            [np.arange(found[name].shape[1]) < found[f"n_{name}"][:, None] for name in ("slots", "floats")]
        )
        return Edges(
            cells,
            offsets_of(np.bincount(found["cell"], minlength=len(cells))),
            offsets_of(np.bincount(match_of, minlength=len(found))),
            offsets_of(has_child.sum(axis=1)),
            np.hstack([found["slots"], found["floats"]])[has_child],
            Translations(rules, np.zeros(len(rules), np.int32), rules, Links(*links), matches.source),
            slot_offsets,
            slot_children,
            scores[order],
            insertion[order],
            guesses[rule_of],
        )

"""The rules that apply to a sentence, before floating subtrees are placed in them."""

from dataclasses import dataclass

import numpy as np

from cython_ext.rules.spans import find_spans
from cython_ext.search.matching import MATCH, Matcher
from featurefn.arrays import Array, Doubles, Ints, join_offsets, offsets_of, owners, take_ragged
from featurefn.decoder.feature import SearchSettings, TreeRules
from featurefn.features import SLOT
from featurefn.rules.spans import END, START, find_splits
from featurefn.rules.table import STORED_SCORES, TARGET_COLUMNS, RuleTable
from featurefn.trees import Trees

COLUMN = {name: column for column, name in enumerate(TreeRules.names)}

# Two slots with no words: for each way that the source parts relate (see cells.find_splits), the heads in source
# order, then inverted. Slot 0 is the left source part.
_JOIN_HEADS = np.array([[-1, 0], [1, -1], [1, -1], [-1, 0], [-1, -1], [-1, -1]], np.int32)
_JOIN_LINKS = np.tile(np.array([1, 2, 2, 1], np.uint8), 3)


@dataclass(frozen=True)
class Sides:
    """Target sides, in groups: each group translates one source side."""

    trees: Trees
    aligned: Array  # see RuleTable
    scores: Doubles  # [n, TreeRules.names]
    groups: Ints

    def take(self, rules: Array) -> Sides:
        rows = take_ragged(self.trees.offsets, rules)[1]
        return Sides(self.trees.take(rules), self.aligned[rows], self.scores[rules], self.groups[rules])


@dataclass(frozen=True)
class Matches:
    source: Trees  # the one sentence, projective
    cells: Ints  # shortest first
    found: Array  # of type MATCH, sorted by cell; `node` is the group of its target sides
    sides: Sides


def _sides(table: RuleTable, nodes: Ints, slots: Ints, unknown: Ints, invert: bool) -> Sides:
    """The groups of the trie's nodes, then the three of joining, then one for each unknown word."""
    cuts, trees, aligned, stored = table.sides(nodes, slots)
    tag, label = table.settings["unknown"]["tags"], table.settings["unknown"]["labels"]
    extra = {
        "words": [np.full(12, SLOT), unknown],
        "tags": [np.full(12 + len(unknown), tag)],
        "labels": [np.full(12 + len(unknown), label)],
        "heads": [_JOIN_HEADS.ravel(), np.full(len(unknown), -1)],
    }
    columns = {name: np.concatenate([getattr(trees, name), *extra[name]], dtype=np.int32) for name in TARGET_COLUMNS}
    offsets = join_offsets([trees.offsets, offsets_of([2] * 6 + [1] * len(unknown))])
    aligned = np.concatenate([aligned, _JOIN_LINKS, np.ones(len(unknown), np.uint8)])
    groups = np.concatenate([owners(cuts), len(nodes) + np.append(np.arange(6) // 2, 3 + np.arange(len(unknown)))])

    n, scores = len(stored), np.zeros((len(groups), len(COLUMN)))
    scores[:n, : len(STORED_SCORES)] = stored
    scores[n : n + 6 : 2, COLUMN["joined"]] = scores[n + 1 : n + 6 : 2, COLUMN["inverted"]] = 1
    scores[n + 6 :, [COLUMN["unknown"], COLUMN["words"], COLUMN["rules"]]] = 1
    sides = Sides(table.no_trees.rebuilt(offsets, rooted=False, **columns), aligned, scores, groups.astype(np.int32))
    return sides if invert else sides.take(np.flatnonzero(scores[:, COLUMN["inverted"]] == 0))


def find_matches(table: RuleTable, source: Trees, passed: Ints, settings: SearchSettings) -> Matches:
    """`passed` has the target symbol that each source word becomes if no rule translates it."""
    heads = source.heads.tolist()
    cells = find_spans(source.heads, table.short_spans)
    cells = cells[np.argsort(cells[:, END] - cells[:, START], kind="stable")]
    words = source.symbols.map(table.source_symbols.lookup)[source.words]
    matched = Matcher().find(table.trie, words, source.heads, cells, settings.floats)
    nodes, firsts, matched["node"] = np.unique(matched["node"], return_index=True, return_inverse=True)
    slots = np.packbits(matched["symbols"][firsts] < 0, axis=1, bitorder="little")[:, 0].astype(np.int32)

    splits = find_splits(cells, heads)
    joins = np.zeros(len(splits), MATCH)
    joins["cell"], joins["slots"], joins["node"] = splits[:, 0], splits[:, 1:3], len(nodes) + splits[:, 3]
    joins["n_slots"], joins["symbols"][:, :2] = 2, (-1, -2)

    single = np.flatnonzero(cells[:, END] - cells[:, START] == 1)
    unknown = single[np.bincount(matched["cell"], minlength=len(cells))[single] == 0]
    passes = np.zeros(len(unknown), MATCH)
    passes["cell"], passes["node"] = unknown, len(nodes) + 3 + np.arange(len(unknown))
    passes["symbols"][:, 0] = cells[unknown, START]

    found = np.concatenate([matched, joins, passes])
    sides = _sides(table, nodes, slots, passed[cells[unknown, START]], settings.insertion != "glue")
    return Matches(source, cells, found[np.argsort(found["cell"], kind="stable")], sides)

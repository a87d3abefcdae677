"""Flexible non-terminals: the positions that a floating subtree may take in a rule."""

from dataclasses import dataclass

import numpy as np

from cython_ext.containers.rows import distinct
from cython_ext.search.matching import MOST_FLOATS
from cython_ext.trees.shape import extents, top_down
from featurefn.arrays import Array, Doubles, Flags, Ints, distinct_rows, offsets_of, owners, ranks_within, take_ragged
from featurefn.decoder.feature import SearchSettings
from featurefn.decoder.matches import Matches, Sides
from featurefn.features import SLOT
from featurefn.insertion import Examples, InsertionModel
from featurefn.rules.spans import ROOT, START
from featurefn.trees import Links, ParallelTrees


@dataclass(frozen=True)
class Options:
    """For the uses of rules whose floats all have somewhere to go: each float's example, and its positions."""

    usable: Flags  # [uses]
    examples: Ints  # [usable uses, MOST_FLOATS], -1 after the last float
    offsets: Ints  # cut the options into examples
    points: Ints  # the index, in the rule, of the word that the float goes before
    parents: Ints  # the index of its parent
    keys: Ints  # rise from left to right
    log_probabilities: Doubles


def _anchors(sides: Sides) -> Ints:
    """[rules, source symbols]: the row of the linked target word nearest the root, then the leftmost; or -1."""
    depths = top_down(sides.trees.offsets, sides.trees.heads)[1]
    bits = np.unpackbits((sides.aligned * (sides.trees.words != SLOT))[:, None], 1, bitorder="little")
    rows, symbols = np.nonzero(bits)
    keys = np.full((len(sides.trees), bits.shape[1]), np.iinfo(np.int64).max)
    np.minimum.at(keys, (sides.trees.owners[rows], symbols), depths[rows].astype(np.int64) << 32 | rows)
    return keys.astype(np.int32)  # the low half; that of "none" is -1


def _examples(matches: Matches, match_of: Ints, inserted: Ints, parents: Ints) -> tuple[Examples, Ints]:
    """The distinct examples for floats whose `parents` are rows of the sides, and each float's example.

    Their target trees are rules, linked to the words that they match. A slot is linked to its cell's root.
    """
    sides, cells, found = matches.sides, matches.cells, matches.found
    slot_words = np.where(cells[:, ROOT] < 0, cells[:, START], cells[:, ROOT])[found["slots"]]
    symbols = found["symbols"]
    symbols = np.where(symbols < 0, np.take_along_axis(slot_words, (-1 - symbols).clip(0), axis=1), symbols)
    rule = sides.trees.owners[parents]
    uses, tree = distinct(np.column_stack([rule, symbols[match_of]]))
    trees, rows = sides.trees.take(rule[uses]), take_ragged(sides.trees.offsets, rule[uses])[1]
    linked, symbol = np.nonzero(np.unpackbits(sides.aligned[rows, None], 1, bitorder="little"))
    use = trees.owners[linked]
    links = Links(
        offsets_of(np.bincount(use, minlength=len(uses))),
        symbols[match_of[uses[use]], symbol],
        (linked - trees.offsets[use]).astype(np.int32),
    )
    keys = np.column_stack([tree, inserted, parents - sides.trees.offsets[rule] + trees.offsets[tree]])
    keys, numbers = distinct_rows(keys)
    tree, inserted, parents = keys.T.copy()
    pairs = ParallelTrees(matches.source, trees, links)
    return Examples.of(pairs, np.zeros_like(uses), tree, inserted, parents, np.full_like(tree, -1)), numbers


def _searched(examples: Examples, log_probabilities: Doubles, settings: SearchSettings) -> Array:
    example = owners(examples.offsets)
    if settings.insertion == "glue":
        return np.where(examples.source_distance > 0, examples.offsets[:-1], examples.offsets[1:] - 1)
    order = np.lexsort((-log_probabilities, example))
    rank = ranks_within(example)
    likely = (rank == 0) | (np.exp(log_probabilities[order]) >= settings.least_probability)
    return order.compress(likely & ((rank < settings.positions) | (settings.insertion == "all")))


def find_options(
    matches: Matches, match_of: Ints, rule_of: Ints, model: InsertionModel | None, settings: SearchSettings
) -> Options:
    """For each use of rule `rule_of` at match `match_of`."""
    found = matches.found
    present = np.arange(MOST_FLOATS) < found["n_floats"][match_of, None]
    parents = _anchors(matches.sides)[rule_of[:, None], found["anchors"][match_of]]
    usable = ~(present & (parents < 0)).any(axis=1)
    present &= usable[:, None]
    numbers = np.full(present.shape, -1, np.int32)
    inserted = matches.cells[found["floats"][match_of][present], ROOT]
    examples, numbers[present] = _examples(matches, match_of[present.nonzero()[0]], inserted, parents[present])
    trees, rule, parent = examples.target, examples.trees, examples.target_parent[examples.offsets[:-1]]
    depths = top_down(trees.offsets, trees.heads)[1]
    scores = model.log_probabilities(examples, threads=1) if model else np.zeros(examples.offsets[-1])

    kept = _searched(examples, scores, settings)
    example = owners(examples.offsets)[kept]
    starts, ends = extents(trees.offsets, trees.heads)
    before, after, is_left = examples.before[kept], examples.after[kept], examples.target_distance[kept] > 0
    place, depth = (parent - trees.offsets[rule])[example], depths[parent][example]
    points = np.where(before >= 0, ends[before], np.where(after >= 0, starts[after], place + ~is_left))
    # At one point, first the floats that close subtrees, innermost first; then those that open them.
    keys = 64 * points + 32 + np.where(is_left, depth + 1, -depth)
    offsets = offsets_of(np.bincount(example, minlength=len(rule)))
    return Options(
        usable, numbers[usable], offsets, points.astype(np.int32), place, keys.astype(np.int32), scores[kept]
    )

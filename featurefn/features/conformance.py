"""A check that feature authors can run."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from featurefn.arrays import Array, Doubles, Ints, offsets_of
from featurefn.errors import InputError
from featurefn.features.incremental import SLOT, Batch, IncrementalFeature, Output
from featurefn.features.protocol import Feature, LocalFeature, Translations
from featurefn.trees import Links, ParallelTrees, Trees

_SENTENCES = 200


def _require_equal(found: Array, expected: Array, what: str) -> None:
    if np.shape(found) != np.shape(expected) or not np.allclose(found, expected, rtol=1e-4, atol=1e-3):
        raise AssertionError(f"{what}: {np.round(found, 3).tolist()} against {np.round(expected, 3).tolist()}")


def _derivation(one: Translations, trees: Trees, random: np.random.Generator) -> tuple[Translations, list[list[int]]]:
    """A random way to build one tree, word by word: rules, and for each the earlier ones that fill its slots.

    A head either has a rule with a slot for each dependent, or takes its dependents one at a time.
    """
    heads = trees.heads.tolist()
    rules: list[list[tuple[int, int]]] = []  # of (word or -1, head)
    children: list[list[int]] = []

    def add(symbols: list[tuple[int, int]], filled: list[int]) -> int:
        rules.append(symbols)
        children.append(filled)
        return len(rules) - 1

    def build(word: int) -> int:
        left, right = (
            [build(d) for d in side if heads[d] == word] for side in (range(word), range(word + 1, len(heads)))
        )
        if random.random() < 0.5:
            return add([(-1, len(left))] * len(left) + [(word, -1)] + [(-1, len(left))] * len(right), left + right)
        grown = add([(word, -1)], [])
        while left or right:
            if left and (not right or random.random() < 0.5):
                grown = add([(-1, 1), (-1, -1)], [left.pop(), grown])
            else:
                grown = add([(-1, -1), (-1, 0)], [grown, right.pop(0)])
        return grown

    roots = [build(word) for word, head in enumerate(heads) if head < 0]
    add([(-1, -1)] * len(roots), roots)
    offsets = offsets_of([len(rule) for rule in rules])
    rows, new_heads = np.concatenate(rules).astype(np.int32).T.copy()
    columns = {name: np.append(getattr(trees, name), np.int32(SLOT))[rows] for name in ("words", "tags", "labels")}
    rule_trees = trees.rebuilt(offsets, new_heads, rooted=False, **columns)
    links = None
    if one.links is not None:
        linked, link = np.nonzero(rows[:, None] == one.links.target)
        rule = rule_trees.owners[linked]
        targets = (linked - offsets[rule]).astype(np.int32)
        links = Links(offsets_of(np.bincount(rule, minlength=len(rules))), one.links.source[link], targets)
    return Translations(rule_trees, one.sentences.repeat(len(rules)), rule_trees, links, one.source), children


def _replay(feature: IncrementalFeature, rules: Translations, children: list[list[int]]) -> Doubles:
    scorer = feature.for_sentence(rules)
    total = np.zeros((1, len(feature.names)))
    states: Ints = np.zeros((len(children), feature.state_width), np.int32)
    for rule, (filled, tokens) in enumerate(zip(children, rules.text.tokens(), strict=True)):
        out = Output.zeros(1, feature)
        slots = np.flatnonzero([not token for token in tokens]).astype(np.int32)
        scorer.extend(Batch(np.array([rule], np.int32), offsets_of([len(filled)]), states[filled], slots), out)
        total += out.scores
        states[rule] = out.states[0]
    scorer.finish(states[-1:], total)
    return total


def _summed(rows: Iterable[Mapping[str, float]] | None) -> dict[str, float]:
    total: Counter[str] = Counter()
    for row in rows or ():
        total.update(row)
    return {key: round(value, 3) for key, value in total.items() if round(value, 3)}


def check_feature(feature: Feature, data: Trees | ParallelTrees) -> list[str]:
    """Raises AssertionError if the feature breaks its protocol on these translations; else says what was checked."""
    target, source, links = (data, None, None) if isinstance(data, Trees) else (data.target, data.source, data.links)
    if source is None and feature.needs & {"source", "links"}:
        raise InputError("this feature reads the source; give its trees and links")
    rows = np.flatnonzero(target.lengths)[:_SENTENCES].astype(np.int32)
    plain = target.take(rows).projective()
    if not len(rows) or not plain.labels.all():
        raise InputError("the check needs plain dependency trees; give some with words and no glue")
    trees = plain.rebuilt(plain.offsets, plain.heads, rooted=True)
    batch = Translations(trees, rows, trees, links.take(rows) if links else None, source)
    whole = np.asarray(feature.score(batch), float)
    random = np.random.default_rng(1)
    if whole.shape != (len(batch), len(feature.names)) or not np.isfinite(whole).all():
        raise AssertionError(
            f"scores have shape {whole.shape}, and must be {len(batch)} x {len(feature.names)} finite ones"
        )
    in_steps = isinstance(feature, LocalFeature) or (isinstance(feature, IncrementalFeature) and feature.in_search)
    for row in range(len(batch)):
        one = batch.take([row])
        place = f"sentence {rows[row]}"
        _require_equal(feature.score(one)[0], whole[row], f"{place} scores differently alone and in a batch")
        rules, children = _derivation(one, trees.take([row]), random)
        if isinstance(feature, IncrementalFeature) and in_steps:
            _require_equal(_replay(feature, rules, children)[0], whole[row], f"{place} scores differently step by step")
            estimates = np.asarray(feature.estimate(rules), float)
            if estimates.shape != (shape := (len(rules), len(feature.names))) or not np.isfinite(estimates).all():
                raise AssertionError(f"estimates have shape {estimates.shape}, and must be {shape} finite ones")
        elif in_steps:
            _require_equal(np.sum(feature.score(rules), axis=0), whole[row], f"{place} is not the sum of its rules")
            if _summed(feature.sparse(rules)) != _summed(feature.sparse(one)):
                raise AssertionError(f"the sparse values of {place} are not the sum of its rules'")
    return ["a batch equals its rows", *["its rules add up to the whole"] * in_steps]

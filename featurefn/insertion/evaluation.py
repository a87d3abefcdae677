"""How well a model, and two baselines, find the true positions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cython_ext.trees.shape import extents
from featurefn.arrays import Array, Ints, argmax_ragged, owners
from featurefn.errors import InputError
from featurefn.insertion.batching import batches
from featurefn.insertion.examples import NO_EXAMPLES, Examples, examples_of, extract_examples
from featurefn.insertion.model import InsertionModel
from featurefn.trees import ParallelTrees, Trees
from featurefn.trees.coverage import schemes_checked


def _nearest(examples: Examples, wanted: Array) -> Array:
    """Whether the true position is the one whose distance is nearest the wanted one, the leftmost on ties."""
    gap = abs(examples.target_distance - wanted[owners(examples.offsets)])
    return np.asarray(argmax_ragged(examples.offsets, -gap) == examples.answers)


def ranks(model: InsertionModel, examples: Examples, threads: int | None = None) -> tuple[Array, Array]:
    """For each example, how many positions the model prefers to the true one, and that one's log-probability."""
    scores = model.log_probabilities(examples, threads)
    example = owners(examples.offsets)
    answer = examples.answers[example]
    ahead = (scores > scores[answer]) | ((scores == scores[answer]) & (np.arange(len(scores)) < answer))
    return np.bincount(example, ahead), scores[examples.answers]


def _outcomes(model: InsertionModel, pairs: ParallelTrees, threads: int | None) -> dict[str, Array]:
    examples = extract_examples(pairs.source, pairs.target, pairs.links)
    if not len(examples):
        return {}
    rank, log_probability = ranks(model, examples, threads)
    if not np.isfinite(log_probability).all():
        raise InputError("this model gives scores that are not finite; copy or train it again", model.path)
    return {
        "labels": examples.source.labels[examples.inserted],
        "candidates": np.diff(examples.offsets),
        "loss": -log_probability,
        "accuracy": rank < 1,
        "top2": rank < 2,
        "majority": _nearest(examples, np.full(len(examples), model.settings["majority"])),
        "nearest": _nearest(examples, examples.source_distance),
    }


def evaluate(
    model: InsertionModel, pairs: ParallelTrees, threads: int | None = None, any_scheme: bool = False
) -> dict[str, Any]:
    """`examples`, `candidates` (positions per example), `loss` (nats per example), `accuracy` and `top2`; the
    accuracy of always taking the distance commonest in training (`majority`) or the source's (`nearest`); and
    `relations`, the same for each source relation, commonest first."""
    with schemes_checked(any_scheme):
        model.review(pairs.source, pairs.target, "the model")
    pairs = replace(pairs, target=pairs.target.projective())
    outcomes = (_outcomes(model, pairs.take(rows), threads) for rows in batches(pairs.source.lengths, pairs.target))
    if not (parts := [part for part in outcomes if part]):
        raise InputError(NO_EXAMPLES)
    values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    labels = values.pop("labels")

    def means(chosen: Array) -> dict[str, Any]:
        return {"examples": int(chosen.sum())} | {name: float(row[chosen].mean()) for name, row in values.items()}

    relations = [{"relation": pairs.source.symbols[label]} | means(labels == label) for label in np.unique(labels)]
    return means(np.ones(len(labels), bool)) | {"relations": sorted(relations, key=lambda row: -int(row["examples"]))}


def _phrases(trees: Trees) -> list[str]:
    """The words of each subtree of one tree."""
    (tokens,) = trees.tokens()
    return [" ".join(tokens[start:end]) for start, end in zip(*extents(trees.offsets, trees.heads), strict=True)]


def explain(model: InsertionModel, pair: ParallelTrees) -> Iterator[dict[str, Any]]:
    """A row for each position of each example of one pair. In `position`, _ stands among the other subtrees."""
    examples = examples_of(pair)
    probabilities = np.exp(model.log_probabilities(examples))
    (tokens,) = examples.target.tokens()
    source = _phrases(examples.source)
    target = _phrases(examples.target)
    for inserted, first, end, answer in zip(
        examples.inserted, examples.offsets, examples.offsets[1:], examples.answers, strict=False
    ):
        words: Ints = examples.after[first : end - 1]
        row = [tokens[examples.target_parent[first]] if word < 0 else f"({target[word]})" for word in words]
        for gap in range(end - first):
            yield {
                "inserted": source[inserted],
                "probability": float(probabilities[first + gap]),
                "actual": bool(first + gap == answer),
                "position": " ".join([*row[:gap], "_", *row[gap:]]),
            }

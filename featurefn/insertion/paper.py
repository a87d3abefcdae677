"""The published network, which sees one word of each subtree and the two siblings beside a position."""

from collections.abc import Mapping

import numpy as np

from featurefn.arrays import Ints, distinct_rows, owners
from featurefn.insertion.examples import Examples
from featurefn.insertion.words import word_ids
from featurefn.network.graph import Feed, Graph, Layer
from featurefn.symbols import Vocabulary

FARTHEST = 64  # greater distances count as this

_WIDTHS = {"words": 200, "tags": 10, "labels": 10}
_SOURCE, _TARGET = (tuple(f"{side}_{column}" for column in _WIDTHS) for side in ("source", "target"))

GRAPH = Graph(
    dict(zip(_SOURCE + _TARGET, [*_WIDTHS.values()] * 2, strict=True)),
    {
        "source": Layer((*_SOURCE * 2, "distance"), 100, "tanh", 0.5),
        "target": Layer((*_TARGET * 3, "distance"), 100, "tanh", 0.5),
        "joint": Layer(("source", "target"), 100, "tanh", 0.5),
    },
    {"distance": np.arange(-FARTHEST, FARTHEST + 1, dtype=np.float32)[:, None]},
)
SIZES: dict[str, int] = {}


def _rows(ids: Ints, words: list[Ints], distances: Ints) -> tuple[Ints, Ints]:
    distances = distances.clip(-FARTHEST, FARTHEST) + FARTHEST
    return distinct_rows(np.column_stack([*(ids.take(chosen, axis=0) for chosen in words), distances]))


def encode(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
    e = examples
    source, contexts = _rows(
        word_ids(e.source, _SOURCE, vocabularies), [e.inserted, e.source_parent], e.source_distance
    )
    target, positions = _rows(
        word_ids(e.target, _TARGET, vocabularies), [e.before, e.after, e.target_parent], e.target_distance
    )
    joint, scored = distinct_rows(np.column_stack([contexts.take(owners(e.offsets)), positions]))
    return Feed({"source": source, "target": target, "joint": joint}, scored)

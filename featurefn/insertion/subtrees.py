"""The default network, which sees whole subtrees and all siblings.

Each subtree is summarised once. The *context* joins the summaries around the inserted source word. An *item* is
a target sibling or the parent, seen in that context and beside the source subtree that it translates. A position
sees the two items next to it, and the sums of all items to its left and to its right.
"""

from collections.abc import Mapping

import numpy as np

from cython_ext.containers.interning import Sequences
from cython_ext.trees.insertions import RELATIONS, neighbours, outlines, relations
from featurefn.arrays import Ints, distinct_rows, offsets_of, owners, take_ragged
from featurefn.insertion.examples import Examples
from featurefn.insertion.words import word_ids
from featurefn.network.graph import Feed, Graph, Layer
from featurefn.symbols import Vocabulary
from featurefn.trees import Trees

FARTHEST, LARGEST = 6, 12  # greater distances and subtree sizes count as these

_WIDTHS = {"words": 48, "tags": 12, "labels": 12, "endings": 16, "beginnings": 16}
_TABLES = {side: tuple(f"{side}_{column}" for column in _WIDTHS) for side in ("source", "target")}
_OTHERS = 5  # words of an outline, each seen by its form, tag and label

SIZES = {"size": LARGEST + 1, "distance": 2 * FARTHEST + 1, "relation": RELATIONS}
GRAPH = Graph(
    {table: width for tables in _TABLES.values() for table, width in zip(tables, _WIDTHS.values(), strict=True)}
    | {"size": 8, "distance": 16, "relation": 32},
    {side: Layer((*tables, *tables[:3] * _OTHERS, "size"), 128, dropout=0.2) for side, tables in _TABLES.items()}
    | {
        "context": Layer((*["source"] * 5, "distance", "target"), 128, dropout=0.1),  # the last in pre-training only
        "item": Layer(("context", "target", "source", "relation", "distance"), 64, dropout=0.1, runs=True),
        "position": Layer(("item", "item.left", "item", "item.right", "distance"), 64, dropout=0.1),
    },
    table_dropout=0.2,
)


def _summaries(trees: Trees, ids: Ints, words: Ints) -> tuple[Ints, Ints]:
    """The distinct inputs of the summaries of these words, and each one's. -1 is no word, and -2 - w is word w
    without its subtree."""
    shapes = np.append(outlines(trees), np.array([[-1] * _OTHERS + [0]], np.int32), axis=0)
    keys, numbers = distinct_rows(words[:, None])
    shape, own = shapes.take(keys[:, 0].clip(-1), axis=0), np.maximum(keys[:, 0], -2 - keys[:, 0])
    others = ids[:, :3].take(shape[:, :_OTHERS], axis=0).reshape(len(keys), 3 * _OTHERS)
    rows, places = distinct_rows(np.column_stack([ids.take(own, axis=0), others, shape[:, -1].clip(max=LARGEST)]))
    return rows, places.take(numbers)


def _distance(distances: Ints) -> Ints:
    return np.asarray(distances.clip(-FARTHEST, FARTHEST) + FARTHEST)


class Items:
    """The target side of some examples."""

    def __init__(self, examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> None:
        self.runs = offsets_of(np.diff(examples.offsets) - 1)
        self.example = owners(self.runs)
        gaps = np.arange(self.runs[-1], dtype=np.int32) + self.example  # the position to the left of each item
        self.siblings, distances = examples.after.take(gaps), examples.target_distance.take(gaps)
        # The parent's subtree holds the answer, so it is seen bare.
        words = np.where(self.siblings < 0, -2 - examples.target_parent.take(gaps), self.siblings)
        ids = word_ids(examples.target, _TABLES["target"], vocabularies)
        self.summaries, self._own = _summaries(examples.target, ids, words)
        self._distances = _distance(distances - (distances > 0))
        self._examples = examples

    def feed(self, source: Ints, contexts: Ints, counterparts: Ints, relation: Ints) -> Feed:
        """From the source's summaries, each example's context, and each item's counterpart and relation.

        Examples with the same items share their positions.
        """
        context, numbers = distinct_rows(contexts)
        item, items = distinct_rows(
            np.column_stack([numbers.take(self.example), self._own, counterparts, relation, self._distances])
        )
        kinds, first = Sequences().number_runs(self.runs, items)
        runs, members = take_ragged(self.runs, first)
        offsets, positions = take_ragged(self._examples.offsets, first)
        after = np.arange(offsets[-1], dtype=np.int32) - owners(offsets)
        before = after - 1
        before[offsets[:-1]] = after[offsets[1:] - 1] = -1
        distance = _distance(self._examples.target_distance.take(positions))
        rows = {"source": source, "target": self.summaries, "context": context, "item": item}
        rows["position"] = np.column_stack([before, before, after, after, distance])
        return Feed(rows, take_ragged(offsets, kinds)[1], items.take(members), runs)


def encode(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
    e, items, around = examples, Items(examples, vocabularies), neighbours(examples.source)
    others = np.where(items.siblings < 0, e.source_parent.take(items.example), e.counterparts.take(items.siblings))
    relation, others = relations(around, e.inserted.take(items.example), others).T
    near = np.column_stack([e.inserted, around[e.inserted, :3], around[e.source_parent, 0]])
    ids = word_ids(e.source, _TABLES["source"], vocabularies)
    source, summary = _summaries(e.source, ids, np.concatenate([near.ravel(), others]))
    contexts = [summary[: near.size].reshape(near.shape), _distance(e.source_distance), np.full_like(e.inserted, -1)]
    return items.feed(source, np.column_stack(contexts), summary[near.size :], relation)


def encode_alone(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
    """For pre-training, on examples whose source is the target tree itself: the context is the summary of the
    inserted subtree, and nothing of where it stood."""
    items = Items(examples, vocabularies)
    ids = word_ids(examples.source, _TABLES["target"], vocabularies)
    summaries, inserted = _summaries(examples.source, ids, examples.inserted)
    contexts = np.tile(np.array([-1] * 5 + [FARTHEST, len(items.summaries)], np.int32), (len(examples), 1))
    contexts[:, -1] += inserted
    items.summaries = np.vstack([items.summaries, summaries])
    return items.feed(summaries[:0], contexts, np.full_like(items.example, -1), np.zeros_like(items.example))

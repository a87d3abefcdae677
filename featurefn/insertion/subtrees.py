"""The default network, which sees whole subtrees and all siblings.

Each subtree is summarised once. The *context* joins the summaries around the inserted source word. An *item* is
a target sibling or the parent, seen in that context and beside the source subtree that it translates. A position
sees the two items next to it, and the sums of all items to its left and to its right.
"""

from collections.abc import Mapping

from cython_ext.trees import subtrees
from featurefn.arrays import Ints
from featurefn.insertion.examples import Examples
from featurefn.insertion.words import word_ids
from featurefn.network.graph import Feed, Graph, Layer
from featurefn.symbols import Vocabulary

_WIDTHS = {"words": 48, "tags": 12, "labels": 12, "endings": 16, "beginnings": 16}
_TABLES = {side: tuple(f"{side}_{column}" for column in _WIDTHS) for side in ("source", "target")}
_OTHERS = subtrees.OUTLINE_WORDS  # each is seen by its form, tag and label

SIZES = subtrees.SIZES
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


def feed_of(examples: Examples, source_ids: Ints, target_ids: Ints, alone: bool) -> Feed:
    return Feed(*subtrees.Encoder(examples, source_ids, target_ids, alone).feed)


def encode(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
    source_ids = word_ids(examples.source, _TABLES["source"], vocabularies)
    target_ids = word_ids(examples.target, _TABLES["target"], vocabularies)
    return feed_of(examples, source_ids, target_ids, alone=False)


def encode_alone(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
    """For pre-training, on examples whose source is the target tree itself: the context is the summary of the
    inserted subtree, and nothing of where it stood."""
    source_ids = word_ids(examples.source, _TABLES["target"], vocabularies)
    target_ids = word_ids(examples.target, _TABLES["target"], vocabularies)
    return feed_of(examples, source_ids, target_ids, alone=True)

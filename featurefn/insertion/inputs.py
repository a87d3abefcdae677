"""What the network sees of an example: one id per slot, each slot with a named table of embeddings."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from featurefn.arrays import Floats, Ints
from featurefn.insertion.examples import Examples
from featurefn.symbols import Vocabulary, by_frequency
from featurefn.trees import Trees

FARTHEST = 64  # greater distances count as this
DISTANCES: Floats = np.arange(-FARTHEST, FARTHEST + 1, dtype=np.float32)[:, None]  # each is its own embedding

_NONE = 1  # the id of "no sibling here"
_COLUMNS = {"words": 200, "tags": 10, "labels": 10}


def _word(side: str) -> list[str]:
    return [f"{side}_{column}" for column in _COLUMNS]


WIDTHS = {f"{side}_{column}": width for side in ("source", "target") for column, width in _COLUMNS.items()}
SOURCE_SLOTS = [*_word("source") * 2, "distance"]
TARGET_SLOTS = [*_word("target") * 3, "distance"]


class Inputs(NamedTuple):
    source: Ints  # [examples, SOURCE_SLOTS]
    target: Ints  # [positions, TARGET_SLOTS]


def count_vocabularies(source: Trees, target: Trees) -> dict[str, Vocabulary]:
    """A vocabulary per table. Forms seen once are left out, so that the unknown word is trained."""
    return {
        f"{side}_{column}": Vocabulary(
            ["<unk>", "<none>", *by_frequency(trees.symbols, getattr(trees, column), 2 if column == "words" else 1)]
        )
        for side, trees in (("source", source), ("target", target))
        for column in _COLUMNS
    }


def _word_ids(trees: Trees, side: str, vocabularies: Mapping[str, Vocabulary]) -> Ints:
    """[words + 1, 3]. The last row, which index -1 picks, is for no word."""
    ids = np.full((len(trees.words) + 1, len(_COLUMNS)), _NONE, np.int32)
    for index, column in enumerate(_COLUMNS):
        ids[:-1, index] = trees.symbols.map(vocabularies[f"{side}_{column}"].lookup).take(getattr(trees, column))
    return ids


def _rows(ids: Ints, words: list[Ints], distances: Ints) -> Ints:
    return np.column_stack(
        [*(ids.take(rows, axis=0) for rows in words), distances.clip(-FARTHEST, FARTHEST) + FARTHEST]
    )


def encode(examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Inputs:
    source, target = (
        _word_ids(examples.source, "source", vocabularies),
        _word_ids(examples.target, "target", vocabularies),
    )
    return Inputs(
        _rows(source, [examples.inserted, examples.source_parent], examples.source_distance),
        _rows(target, [examples.before, examples.after, examples.target_parent], examples.target_distance),
    )

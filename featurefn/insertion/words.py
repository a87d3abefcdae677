"""What the insertion networks know of single words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from featurefn.arrays import Ints
from featurefn.symbols import Vocabulary, by_frequency, composed
from featurefn.trees import Trees

NONE = 1  # the id of "no word here"

_SPELLINGS = {"endings": slice(-3, None), "beginnings": slice(3)}


class Spellings(Vocabulary):
    """Looks up a part of each word."""

    def __init__(self, strings: Iterable[str], part: slice) -> None:
        super().__init__(strings)
        self._part = part

    def lookup(self, strings: Sequence[str]) -> Ints:
        return super().lookup([composed(string)[self._part] for string in strings])


def vocabulary_of(table: str, strings: Iterable[str]) -> Vocabulary:
    """A table is named after its side and its column: `source_words`, `target_endings`."""
    part = _SPELLINGS.get(table.partition("_")[2])
    return Spellings(strings, part) if part else Vocabulary(strings)


def count_vocabulary(table: str, trees: Trees) -> Vocabulary:
    """Forms and spellings seen once are left out, so that the unknown one is trained."""
    column = table.partition("_")[2]
    if part := _SPELLINGS.get(column):
        counts = Counter(composed(word)[part] for word in by_frequency(trees.symbols, trees.words))
        strings = [string for string, count in counts.most_common() if count > 1]
    else:
        strings = by_frequency(trees.symbols, getattr(trees, column), 2 if column == "words" else 1)
    return vocabulary_of(table, ["<unk>", "<none>", *strings])


def word_ids(trees: Trees, tables: Sequence[str], vocabularies: Mapping[str, Vocabulary]) -> Ints:
    """[words + 1, tables]. The last row, which index -1 picks, is for no word."""
    ids = np.full((len(trees.words) + 1, len(tables)), NONE, np.int32)
    for index, table in enumerate(tables):
        column = getattr(trees, table.partition("_")[2], trees.words)
        ids[:-1, index] = trees.symbols.map(vocabularies[table].lookup).take(column)
    return ids

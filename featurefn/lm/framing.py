"""Sentences between <s> and </s>, as n-gram models see them."""

from typing import NamedTuple, Self

import numpy as np

from featurefn.arrays import Doubles, Flags, Ints
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences

START, END = "<s>", "</s>"
RESERVED = ("<unk>", START, END)


def text_ids(text: Sentences, vocabulary: Vocabulary) -> Ints:
    """Each word's id. <s> and </s> are no words of a text, and so are unknown."""
    ids = text.symbols.map(vocabulary.lookup).take(text.words)
    return np.where((ids == vocabulary[START]) | (ids == vocabulary[END]), np.int32(0), ids)


class Framed(NamedTuple):
    offsets: Ints
    ids: Ints
    is_word: Flags

    @classmethod
    def of(cls, text: Sentences, vocabulary: Vocabulary, starts: int = 1) -> Self:
        """Each sentence's ids, after `starts` copies of <s> and before </s>."""
        start, end = vocabulary[START], vocabulary[END]
        offsets = text.offsets + np.arange(len(text) + 1, dtype=np.int32) * np.int32(starts + 1)
        ids, is_word = np.full(offsets[-1], start, np.int32), np.ones(offsets[-1], bool)
        is_word[offsets[:-1, None] + np.arange(starts)] = is_word[offsets[1:] - 1] = False
        ids[is_word], ids[offsets[1:] - 1] = text_ids(text, vocabulary), end
        return cls(offsets, ids, is_word)

    def split(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """From a score per id, those of the words and those of each </s>."""
        return scores[self.is_word], scores[self.offsets[1:] - 1]

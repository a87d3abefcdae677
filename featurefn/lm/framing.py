"""Sentences between <s> and </s>, as n-gram models see them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple, Self, cast

import numpy as np

from featurefn.arrays import Array, Doubles, Flags, Ints, offsets_of
from featurefn.lm.protocol import WordScores
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences

START = "<s>"
END = "</s>"
RESERVED = ("<unk>", START, END)

_MARKERS = Vocabulary(RESERVED)


def _marker_ids(strings: Sequence[str]) -> Ints:
    return np.fromiter((_MARKERS.ids.get(string, 0) for string in strings), np.int32, len(strings))


def _is_marker(text: Sentences) -> Flags:
    """For each word, whether it is a <s> that starts its sentence or a </s> that ends it."""
    ids = text.symbols.map(_marker_ids).take(text.words)
    if not ids.any():
        return np.zeros(len(ids), bool)
    # Such a marker has only its like between itself and its end of the sentence.
    others_before = offsets_of(ids != _MARKERS[START])
    starts = others_before[1:] == others_before[text.offsets[:-1]][text.owners]
    others_before = offsets_of(ids != _MARKERS[END])
    ends = others_before[:-1] == others_before[text.offsets[1:]][text.owners]
    return np.asarray(starts | ends)


def without_markers(text: Sentences) -> Sentences:
    """The text without a <s> and </s> of its own around its sentences. If it has any, only its words are kept."""
    kept = ~_is_marker(text)
    return text if kept.all() else Sentences(offsets_of(kept)[text.offsets], text.symbols, text.words[kept])


def ignoring_markers[Method: Callable[..., WordScores]](word_scores: Method) -> Method:
    """For the `word_scores` of a model that adds <s> and </s> itself. Those of the text are then not predicted."""

    @wraps(word_scores)
    def ignoring(model: Any, text: Sentences, **options: Any) -> WordScores:
        bare = without_markers(text)
        scores = word_scores(model, bare, **options)
        if bare is text:
            return scores
        kept = ~_is_marker(text)

        def widened(column: Array) -> Array:
            full = np.zeros(len(kept), column.dtype)
            full[kept] = column
            return full

        return replace(
            scores, offsets=text.offsets, word=widened(scores.word), predicted=kept, unknown=widened(scores.unknown)
        )

    return cast(Method, ignoring)


def text_ids(text: Sentences, vocabulary: Vocabulary) -> Ints:
    """Each word's id. Inside a sentence, <s> and </s> are unknown words."""
    ids = text.symbols.map(vocabulary.lookup).take(text.words)
    return np.where((ids == vocabulary[START]) | (ids == vocabulary[END]), np.int32(0), ids)


class Framed(NamedTuple):
    offsets: Ints
    ids: Ints
    is_word: Flags

    @classmethod
    def of(cls, text: Sentences, vocabulary: Vocabulary, starts: int = 1) -> Self:
        """Each sentence's ids, after `starts` copies of <s> and before </s>."""
        offsets = text.offsets + np.arange(len(text) + 1, dtype=np.int32) * np.int32(starts + 1)
        ends = offsets[1:] - 1
        is_word = np.ones(offsets[-1], bool)
        is_word[offsets[:-1, None] + np.arange(starts)] = False
        is_word[ends] = False
        ids = np.full(offsets[-1], vocabulary[START], np.int32)
        ids[is_word] = text_ids(text, vocabulary)
        ids[ends] = vocabulary[END]
        return cls(offsets, ids, is_word)

    def split(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """From a score per id, those of the words and those of each </s>."""
        return scores[self.is_word], scores[self.offsets[1:] - 1]

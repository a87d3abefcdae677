"""Dividing and respelling the words that metrics count."""

from collections.abc import Callable, Sequence

import numpy as np

from featurefn.arrays import Array, Ints, take_ragged
from featurefn.symbols import Symbols
from featurefn.trees import Sentences


def divided(
    text: Sentences, is_divisible: Callable[[Sequence[str]], Array], divide: Callable[[str], list[str]]
) -> Sentences:
    """With each word that `is_divisible` replaced by its parts. Each distinct one is divided once."""
    is_chosen = text.symbols.map(is_divisible)[text.words]
    if not is_chosen.any():
        return text
    kinds, places = np.unique(text.words, return_inverse=True)
    chosen = text.symbols.map(is_divisible)[kinds].tolist()
    words = map(text.symbols.__getitem__, kinds.tolist())
    parts = Sentences.from_tokens(
        (divide(w) if own else [w] for w, own in zip(words, chosen, strict=True)), text.symbols
    )
    ends, rows = take_ragged(parts.offsets, places)
    return Sentences(ends[text.offsets], text.symbols, parts.words[rows])


def _have_spaces(strings: Sequence[str]) -> Array:
    return np.array([string.split() != [string] for string in strings], bool)


def split_words(text: Sentences) -> Sentences:
    """Split at any white space, as sacreBLEU splits. All metrics count these words."""
    return divided(text, _have_spaces, str.split)


class LowerCase:
    """Numbers words so that those that differ only in case are equal."""

    def __init__(self) -> None:
        self._symbols = Symbols()

    def _ids(self, strings: Sequence[str]) -> Ints:
        return self._symbols.add_all(map(str.lower, strings))

    def __call__(self, text: Sentences) -> Ints:
        return np.asarray(text.symbols.map(self._ids)[text.words])

"""Noticing files of the right length whose sentences do not belong together. Only clear evidence counts."""

import math

import numpy as np

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.trees.columns import Sentences

FEWEST_SENTENCES = 20
FEWEST_CLUES = 40
STRETCH = 50  # clues that are judged together, to find where two files fall out of step

_REMEDY = "give files with the same sentences in the same order"


def check_lengths(source: Array, source_name: PathLike, target: Array, target_name: PathLike) -> None:
    """Across languages, long sentences translate long ones: their correlation is 0.5 or more, even from Japanese."""
    filled = (source > 0) & (target > 0)
    sides = np.log(source[filled]), np.log(target[filled])
    if filled.sum() < FEWEST_SENTENCES or min(side.std() for side in sides) < 0.15:
        return
    correlation = np.corrcoef(*sides)[0, 1]
    margin = 2.5 / math.sqrt(filled.sum() - 3)  # standard errors, after Fisher's transformation
    if correlation < min(0.15, math.tanh(math.atanh(0.5) - margin)):
        finding = f"the lengths of its sentences are unrelated to those of {target_name}"
        raise InputError(f"{finding}, so they are other sentences; {_REMEDY}", source_name)


def _rarities(text: Sentences) -> tuple[Array, Array]:
    """The words and pairs of neighbours that occur only once, as sorted keys, and the sentence of each."""
    words = text.words.astype(np.int64)
    sentences = text.owners
    is_pair = sentences[1:] == sentences[:-1]
    keys = np.concatenate([words, (words[:-1] << 32 | words[1:])[is_pair]])
    kinds, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return kinds[counts == 1], np.concatenate([sentences, sentences[1:][is_pair]])[first[counts == 1]]


def check_words(candidates: Sentences, name: PathLike, references: Sentences, reference_name: PathLike) -> None:
    """A word or pair of words that each file has just once is a clue: even a weak system has many of them in the
    same sentence as the reference."""
    if len(candidates) < FEWEST_SENTENCES:
        return
    our_keys, ours = _rarities(candidates)
    their_keys, theirs = _rarities(references)
    _, our_rows, their_rows = np.intersect1d(our_keys, their_keys, assume_unique=True, return_indices=True)
    order = np.argsort(ours[our_rows], kind="stable")
    sentences = ours[our_rows][order]
    shifts = theirs[their_rows][order] - sentences
    if len(shifts) < FEWEST_CLUES:
        return
    for start in range(0, len(shifts), STRETCH):
        own = shifts[start : start + STRETCH]
        kinds, counts = np.unique(own, return_counts=True)
        shift = kinds[counts.argmax()]
        moved = np.unique(sentences[start : start + STRETCH][own == shift])
        if shift and len(moved) >= 8 and counts.max() > 5 * (own == 0).sum():
            finding = f"from about sentence {moved[0] + 1} on, it matches sentence {moved[0] + shift + 1} and on"
            raise InputError(f"{finding} of {reference_name}; {_REMEDY}", name)
    by_chance = len(shifts) / len(candidates)
    if (shifts == 0).sum() <= min(3 * by_chance + 3, 0.1 * len(shifts)):
        finding = f"its sentences match those of {reference_name} no better than by chance"
        raise InputError(f"{finding}, so they are other sentences; {_REMEDY}", name)

"""Guessing the links of translations that come without any."""

from collections.abc import Mapping

import numpy as np

from featurefn.arrays import Array, Ints, argmax_ragged, look_up, offsets_of, owners, take_ragged
from featurefn.symbols import Vocabulary
from featurefn.trees import Links, ParallelTrees, Sentences
from featurefn.trees.lexicon import Lexicon

WEAKEST = 0.02  # of the geometric mean of p(source | target) and p(target | source)
SAME_SPELLING = 0.5
DIAGONAL = 2  # strength falls by exp(-DIAGONAL x the difference of the words' relative positions)


def _ids(text: Sentences, vocabulary: Vocabulary) -> Array:
    return text.symbols.map(vocabulary.lookup).astype(np.int64)


def count_strengths(pairs: ParallelTrees, vocabularies: Mapping[str, Vocabulary]) -> dict[str, Array]:
    """The sorted `keys` of the word pairs that a corpus links, and their `strengths`."""
    lexicon = Lexicon(pairs)
    source = _ids(pairs.source, vocabularies["source_words"])[lexicon.source]
    target = _ids(pairs.target, vocabularies["target_words"])[lexicon.target]
    keys, first = np.unique(source << 32 | target, return_index=True)
    strengths = np.sqrt(np.multiply(*lexicon.probabilities(lexicon.source[first], lexicon.target[first])))
    kept = (strengths >= WEAKEST) & (source[first] > 0) & (target[first] > 0)
    return {"keys": keys[kept], "strengths": strengths[kept].astype(np.float32)}


def _places(text: Sentences) -> tuple[Ints, Array]:
    index = np.arange(len(text.words), dtype=np.int32) - text.offsets[text.owners]
    return index, (index + 0.5) / text.lengths[text.owners]


def guess_links(
    lexicon: Mapping[str, Array], vocabularies: Mapping[str, Vocabulary], source: Sentences, target: Sentences
) -> Links:
    """Links the words of each pair that are each other's strongest choice."""
    words = np.flatnonzero(target.lengths[source.owners])
    cuts, columns = take_ragged(target.offsets, source.owners[words])
    rows = words[owners(cuts)]
    source_words = source.words[rows]
    target_words = target.words[columns]
    source_ids = _ids(source, vocabularies["source_words"])[source_words]
    target_ids = _ids(target, vocabularies["target_words"])[target_words]
    same = Vocabulary(target.symbols.strings).lookup(source.symbols.strings)[source_words] == target_words
    source_index, source_place = _places(source)
    target_index, target_place = _places(target)
    listed = look_up(lexicon["keys"], lexicon["strengths"], source_ids << 32 | target_ids, 0)
    strength = np.maximum(listed, SAME_SPELLING * same)
    strength = strength * np.exp(-DIAGONAL * abs(source_place[rows] - target_place[columns]))
    strongest = np.zeros(len(target.words))
    np.maximum.at(strongest, columns, strength)
    best = argmax_ragged(cuts, strength)
    best = best[(strength[best] > 0) & (strength[best] == strongest[columns[best]])]
    offsets = offsets_of(np.bincount(source.owners[rows[best]], minlength=len(source)))
    return Links(offsets, source_index[rows[best]], target_index[columns[best]])

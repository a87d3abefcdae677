"""What rare words have in common with others: the pieces that embeddings are composed from in training."""

from collections import Counter
from collections.abc import Set

import numpy as np

from featurefn.arrays import Ints, commonest, offsets_of
from featurefn.symbols import Vocabulary
from featurefn.training.design import Pieces
from featurefn.trees import Sentences
from rdlm.vocabulary import word_ids

Piece = tuple[str, str]


def _commonest(text: Sentences, entries: Ints, column: str) -> dict[int, str]:
    """Each entry's commonest value in a column of the trees, the latest on ties; none if there is no such column."""
    if (values := getattr(text, column, None)) is None:
        return {}
    kinds, words = commonest(entries, len(text.symbols) - values)
    return dict(zip(kinds.tolist(), map(text.symbols.__getitem__, values[words].tolist()), strict=True))


def _spelling_pieces(word: str, words: Set[str]) -> list[Piece]:
    # The longest known word that ends this one is likely its head, if it is a compound.
    head = next((word[start:] for start in range(3, min(len(word) - 3, 40)) if word[start:] in words), "")
    endings = [("ending", word[-size:]) for size in (1, 2, 3, 4) if len(word) > size]
    prefixes = [("prefix", word[:size]) for size in (3, 5) if len(word) > size]
    return [("word", word), ("word", head), *endings, *prefixes]


def find_pieces(vocabulary: Vocabulary, text: Sentences) -> Pieces:
    """Each entry has a piece of its own, and those that it shares: spelling, tag, lemma and morphology."""
    entries = word_ids(vocabulary, text, backoff=False)
    tags, lemmas, feats = (_commonest(text, entries, column) for column in ("tags", "lemmas", "feats"))
    words = {entry: vocabulary.strings[entry].lower() for entry in np.unique(entries).tolist() if entry}
    spellings = set(words.values())
    described = []
    for entry, string in enumerate(vocabulary.strings):
        pieces = [("tag", string)]  # a tag stands for the unknown words that have it
        if entry in words:
            tag = tags.get(entry, "")
            morphology = feats.get(entry, "")
            pieces = [("tag", tag), ("lemma", lemmas.get(entry, "")), (f"{tag} with", morphology)]
            pieces += [("feature", feature) for feature in morphology.split("|")]
            pieces += _spelling_pieces(words[entry], spellings)
        described.append([piece for piece in dict.fromkeys(pieces) if piece[1]])
    counts = Counter(piece for pieces in described for piece in pieces)
    shared = {piece: number for number, piece in enumerate((p for p in counts if counts[p] > 1), len(vocabulary))}
    ids = [[entry, *(shared[piece] for piece in pieces if piece in shared)] for entry, pieces in enumerate(described)]
    return Pieces(offsets_of([len(row) for row in ids]), np.array([i for row in ids for i in row], np.int32))

"""Spreading the probability of a class of unknown words over its members."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from featurefn.arrays import Array, Doubles, Ints, look_up, offsets_of, sum_ragged
from featurefn.io.modelfile import pack_strings, unpack_strings
from featurefn.symbols import Symbols, Vocabulary, composed, merge_spellings

_LINE_FEED = 10  # ends each spelling


def _byte_pairs(strings: Sequence[str]) -> tuple[Array, Array]:
    """Each byte of the strings, line feeds included, and the byte before it."""
    current = pack_strings([composed(string) for string in strings])
    return np.roll(current, 1), current


class UnknownWords:
    """P(word | class) for words outside a model's vocabulary. A class is a tag or <unk>.

    Witten-Bell: (count + T * P(spelling)) / (N + T), where training saw N such words of T kinds in the class.
    P(spelling) is a bigram model of bytes, which gives every string some probability and sums to 1.
    """

    def __init__(self, arrays: Mapping[str, Array], n_classes: int) -> None:
        self.arrays = dict(arrays)
        self._words = Vocabulary(unpack_strings(arrays["words"]))
        self._keys = arrays["keys"]  # sorted class * words + word, then a stop
        self._counts = arrays["counts"]
        classes = self._keys[:-1] // len(self._words)
        if (
            ((classes < 0) | (classes >= n_classes)).any()
            or self._counts.min() < 0
            or not np.isfinite(arrays["spelling"].reshape(256, 256)).all()
        ):
            raise ValueError("its counts of unknown words are out of range")
        self._kinds = np.maximum(np.bincount(classes, minlength=n_classes), 1)
        self._tokens = np.bincount(classes, self._counts[:-1], n_classes)

    @classmethod
    def count(cls, symbols: Symbols, words: Ints, classes: Ints, n_classes: int) -> Self:
        """From the unknown words of the training text, and the class of each."""
        kinds, numbers = np.unique(merge_spellings(symbols, words), return_inverse=True)
        strings = [symbols[word] for word in kinds.tolist()]
        keys, counts = np.unique(classes.astype(np.int64) * (len(kinds) + 1) + numbers + 1, return_counts=True)
        pairs = np.zeros((256, 256))
        np.add.at(pairs, _byte_pairs(strings), 1)
        singles = (pairs.sum(axis=0) + 1) / (pairs.sum() + 256)
        followers = np.maximum((pairs > 0).sum(axis=1, keepdims=True), 1)
        spelling = np.log((pairs + followers * singles) / (pairs.sum(axis=1, keepdims=True) + followers))
        arrays = {
            "words": pack_strings(["", *strings]),
            "keys": np.append(keys, np.iinfo(np.int64).max),
            "counts": np.append(counts, 0).astype(np.int32),
            "spelling": spelling.astype(np.float32),
        }
        return cls(arrays, n_classes)

    def _spelling(self, strings: Sequence[str]) -> Doubles:
        previous, current = _byte_pairs(strings)
        lengths = np.diff(np.flatnonzero(current == _LINE_FEED), prepend=-1)
        return sum_ragged(offsets_of(lengths), self.arrays["spelling"][previous, current])

    def log_shares(self, symbols: Symbols, words: Ints, classes: Ints) -> Doubles:
        """ln P(word | class) for each word."""
        keys = classes.astype(np.int64) * len(self._words) + symbols.map(self._words.lookup)[words]
        with np.errstate(divide="ignore"):
            seen = np.log(look_up(self._keys, self._counts, keys, 0))
        unseen = np.log(self._kinds[classes]) + symbols.map(self._spelling)[words]
        shares: Doubles = np.logaddexp(seen, unseen) - np.log(self._tokens[classes] + self._kinds[classes])
        return shares

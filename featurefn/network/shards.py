"""Training events on disk."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from featurefn.arrays import Ints
from featurefn.trees.columns import SentencesT

WORDS = 500_000  # of the corpus, for each shard


def random_parts(corpus: SentencesT, seed: int) -> Iterator[SentencesT]:
    """The corpus dealt into shards, so that each is a fair sample of it."""
    order = np.random.default_rng(seed).permutation(len(corpus))
    return (corpus.take(np.sort(rows)) for rows in np.array_split(order, len(corpus.words) // WORDS + 1))


class Shards:
    """A list of arrays in a file that has no name, and so goes when the process does."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self.sizes: list[int] = []

    def append(self, rows: Ints) -> None:
        if len(rows):
            self._starts.append(self._file.seek(0, 2))
            self._width = rows.shape[1]
            self.sizes.append(len(rows))
            self._file.write(np.ascontiguousarray(rows).data)

    def __getitem__(self, index: int) -> Ints:
        rows = np.empty((self.sizes[index], self._width), np.int32)
        self._file.seek(self._starts[index])
        self._file.readinto(rows.data)
        return rows

    def __iter__(self) -> Iterator[Ints]:
        return map(self.__getitem__, range(len(self.sizes)))

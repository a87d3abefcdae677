"""What a feature is given, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from featurefn.arrays import Array, Ints
from featurefn.trees import Links, Sentences, Trees


@dataclass(frozen=True)
class Translations:
    """A batch of translations. The optional parts are there if a feature names them in `needs`."""

    text: Sentences
    sentences: Ints  # [n]: the input sentence of each, and so its index in `source`
    trees: Trees | None = None
    links: Links | None = None  # from source words to target words, both counted from 0
    source: Trees | None = None

    def __len__(self) -> int:
        return len(self.text)

    def take(self, rows: ArrayLike) -> "Translations":
        return Translations(
            self.text.take(rows),
            self.sentences[np.asarray(rows, np.intp)],
            None if self.trees is None else self.trees.take(rows),
            None if self.links is None else self.links.take(rows),
            self.source,
        )


class Feature(ABC):
    """Scores translations. An instance is shared by threads, so scoring must not change it.

    The constructor's parameters are the options of its configuration line, converted to their annotated
    types. A parameter named `threads` receives the command's thread count.
    """

    names: tuple[str, ...]
    """One per score. Log-probabilities are natural logs."""

    needs: Set[str] = frozenset()
    """Which of "trees", "links" and "source" it reads. Links come with the source."""

    @abstractmethod
    def score(self, batch: Translations) -> Array:
        """[len(batch), len(names)]"""

"""What a feature is given, and what it answers."""

from collections.abc import Iterable, Mapping, Set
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

    def take(self, rows: ArrayLike) -> Translations:
        return Translations(
            self.text.take(rows),
            self.sentences[np.asarray(rows, np.intp)],
            None if self.trees is None else self.trees.take(rows),
            None if self.links is None else self.links.take(rows),
            self.source,
        )


class Feature:
    """Scores translations. An instance is shared by threads, so scoring must not change it.

    The constructor's parameters are the options of its configuration line, converted to their annotated
    types. A parameter named `threads` receives the command's thread count.

    A decoder applies a plain feature to the best finished translations. To guide the search itself, derive
    from `LocalFeature` or `IncrementalFeature`.
    """

    names: tuple[str, ...] = ()
    """One per dense score. Log-probabilities are natural logs."""

    needs: Set[str] = frozenset()
    """Which of "trees", "links" and "source" it reads. With the source come the links, if there are any."""

    def score(self, batch: Translations) -> Array:
        """[len(batch), len(names)]"""
        if self.names:
            raise NotImplementedError(f"{type(self).__name__} has names, so it must define score")
        return np.empty((len(batch), 0))

    def review(self, batch: Translations, name: str) -> None:
        """Sees the best translations of a list's first sentences, and may warn of them or refuse them."""

    def sparse(self, batch: Translations) -> Iterable[Mapping[str, float]] | None:
        """Each translation's sparse values, by key. The weight of a key is named `FeatureName_key`."""
        return None


class LocalFeature(Feature):
    """A feature whose value for a translation is the sum of its values for any division into parts.

    A decoder calls it once per sentence, on rules. Their slots are words with id `SLOT`, spelled "".
    """

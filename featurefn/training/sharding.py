"""Splitting a corpus into shards, whose events wait on disk."""

from collections.abc import Iterator

import numpy as np

from featurefn.trees import Sentences

WORDS = 500_000  # of the corpus, for each shard


def random_parts[Text: Sentences](corpus: Text, seed: int) -> Iterator[Text]:
    """The corpus split at random, so that each is a fair sample of it."""
    order = np.random.default_rng(seed).permutation(len(corpus))
    return (corpus.take(np.sort(rows)) for rows in np.array_split(order, len(corpus.words) // WORDS + 1))

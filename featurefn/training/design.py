"""What the trainer of a `Predictor` is given."""

from dataclasses import dataclass
from typing import NamedTuple

from featurefn.arrays import Ints
from featurefn.io.shards import Shards


@dataclass(frozen=True)
class Design:
    """The network's sizes, and what shapes it in training alone."""

    embedding: int = 150
    hidden: int = 750
    rank: int = 192  # of the output matrix
    input_dropout: float = 0.1
    dropout: float = 0.2
    self_normalization: float = 1.0  # the weight of (ln Z)^2 in the loss


class Pieces(NamedTuple):
    """For each entry of the input vocabulary, the ids of the pieces that add up to its embedding. A *piece* is a
    subword unit in a wide sense: the word itself, a prefix or ending, its lemma, its tag or a morphological feature.
    """

    offsets: Ints
    ids: Ints


@dataclass(frozen=True)
class TrainingData:
    events: Shards  # each [n, slots + 1]
    dev_events: Ints
    dev_words: int  # what dev perplexity is per
    pieces: Pieces
    outputs: Ints  # for each output, the input entry that it shares its embedding with

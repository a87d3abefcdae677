"""Trees to events: the one place that knows what a model sees when it predicts a word or a label."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cython_ext.trees.events import Extractor
from featurefn.arrays import Ints
from featurefn.errors import InputError
from featurefn.symbols import Vocabulary
from featurefn.trees import Trees
from rdlm.vocabulary import word_ids


class Events(NamedTuple):
    rows: Ints  # [n, slots + 1]; the last column is predicted
    owners: Ints  # [n]: the word that each event counts under


@dataclass(frozen=True)
class Context:
    """How many left siblings, right siblings and ancestors a prediction sees."""

    left: int = 3
    right: int = 0
    up: int = 2

    def __post_init__(self) -> None:
        if min(self.left, self.right, self.up - 1) < 0:
            raise InputError(f"{self} is no context; left and right must be at least 0, and up at least 1")

    @property
    def width(self) -> int:
        """Slots: each neighbour gives its word and its label."""
        return 2 * (self.left + self.right + self.up)

    @property
    def slot_depths(self) -> list[int]:
        """For each slot, how deep a node must lie in a hypothesis for that slot to be known."""
        return [1] * 2 * (self.left + self.right) + [*range(self.up, 0, -1)] * 2

    @property
    def word_slots(self) -> list[int]:
        """The slots that hold words. Each group of neighbours has its words first, then its labels."""
        left, right, up = self.left, self.right, self.up
        return [*range(left), *range(2 * left, 2 * left + right), *range(self.width - 2 * up, self.width - up)]


@lru_cache(16)
def _settings(context: Context, inputs: Vocabulary, labels: Vocabulary) -> tuple[int, int, int, tuple[int, ...]]:
    names = [(f"<{name}_head>", f"<{name}_label>") for name in ("start", "stop", "root", "head")]
    ids = [found for word, label in names for found in (inputs[word], inputs[label], labels[label])]
    return context.left, context.right, context.up, (*ids, inputs["<dummy_head>"], inputs[f"<null_{context.width}>"])


def extract_events(
    trees: Trees, context: Context, inputs: Vocabulary, words: Vocabulary, labels: Vocabulary, backoff: bool = True
) -> tuple[Events, Events]:
    """Word events (context, own label, word) and label events (context, label)."""
    word_rows, word_owners, label_rows, label_owners = Extractor(*_settings(context, inputs, labels)).extract(
        trees.projective(),
        word_ids(inputs, trees, backoff),
        word_ids(words, trees, backoff),
        trees.symbols.map(inputs.lookup),
        trees.symbols.map(labels.lookup),
    )
    return Events(word_rows, word_owners), Events(label_rows, label_owners)


def dlm_events(trees: Trees, context: Context, vocabulary: Vocabulary) -> Events:
    """Word events without their labels."""
    words, _ = extract_events(trees, context, vocabulary, vocabulary, vocabulary)
    return Events(words.rows.take([*context.word_slots, -1], axis=1), words.owners)

"""Trees to events: the one place that knows what a model sees when it predicts a word or a label."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from cython_ext.trees.events import ContextExtractor, Extractor
from featurefn.arrays import Ints
from featurefn.errors import InputError
from featurefn.symbols import Vocabulary
from featurefn.trees import Trees
from rdlm.vocabulary import word_ids


class Events(NamedTuple):
    rows: Ints  # [n, slots + 1]; the last column is predicted
    owners: Ints  # [n]: the word that each event counts under


class Slot(NamedTuple):
    """An input of a network: the word or the label of the predicted node itself, of a sibling, or of an ancestor."""

    is_label: bool
    across: int = 0  # siblings to the right; negative to the left
    up: int = 0  # 1 is the parent

    @property
    def depth(self) -> int:
        """How deep the predicted node must lie in a hypothesis for this slot to be known."""
        return 1 if self.across else self.up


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

    @cached_property
    def label_slots(self) -> tuple[Slot, ...]:
        """The layout of a context, which is Moses's: left siblings, right siblings, and ancestors from the top down.
        Each group has its words first, then its labels."""
        groups = (
            [(across, 0) for across in range(-self.left, 0)],
            [(across, 0) for across in range(1, self.right + 1)],
            [(0, up) for up in range(self.up, 0, -1)],
        )
        return tuple(Slot(is_label, *place) for group in groups for is_label in (False, True) for place in group)

    @cached_property
    def word_slots(self) -> tuple[Slot, ...]:
        """A word is predicted after its label, and sees that too."""
        return *self.label_slots, Slot(is_label=True)

    @cached_property
    def dlm_slots(self) -> tuple[Slot, ...]:
        return tuple(slot for slot in self.word_slots if not slot.is_label)


class TreeIds(NamedTuple):
    """Trees in a model's vocabularies: the ids in a context, and the ids that are predicted."""

    word_inputs: Ints  # for each word
    word_targets: Ints
    label_inputs: Ints  # for each symbol
    label_targets: Ints

    @classmethod
    def of(cls, trees: Trees, inputs: Vocabulary, words: Vocabulary, labels: Vocabulary, backoff: bool = True) -> Self:
        return cls(
            word_ids(inputs, trees, backoff),
            word_ids(words, trees, backoff),
            trees.symbols.map(inputs.lookup),
            trees.symbols.map(labels.lookup),
        )


@lru_cache(16)
def _markers(inputs: Vocabulary, labels: Vocabulary) -> list[tuple[int, int, int]]:
    names = [(f"<{name}_head>", f"<{name}_label>") for name in ("start", "stop", "root", "head")]
    return [(inputs[word], inputs[label], labels[label]) for word, label in names]


def rdlm_extractor(context: Context, inputs: Vocabulary, labels: Vocabulary) -> Extractor:
    slots = context.word_slots, context.label_slots
    no_label = inputs[f"<null_{context.width}>"]  # that of the slot of a word's own label
    return ContextExtractor(slots, _markers(inputs, labels), inputs["<dummy_head>"], no_label)


def dlm_extractor(context: Context, vocabulary: Vocabulary) -> Extractor:
    return ContextExtractor([context.dlm_slots], _markers(vocabulary, vocabulary), vocabulary["<dummy_head>"], 0)


def events_of(extractor: Extractor, trees: Trees, ids: TreeIds) -> list[Events]:
    """Those of each part of the extractor's model."""
    return [Events(*part) for part in extractor.extract(trees.projective(), *ids)]


def extract_events(
    trees: Trees, context: Context, inputs: Vocabulary, words: Vocabulary, labels: Vocabulary, backoff: bool = True
) -> tuple[Events, Events]:
    """Word events (context, own label, word) and label events (context, label)."""
    ids = TreeIds.of(trees, inputs, words, labels, backoff)
    word_events, label_events = events_of(rdlm_extractor(context, inputs, labels), trees, ids)
    return word_events, label_events


def dlm_events(trees: Trees, context: Context, vocabulary: Vocabulary) -> Events:
    """Word events without their labels."""
    ids = TreeIds.of(trees, vocabulary, vocabulary, vocabulary)
    return events_of(dlm_extractor(context, vocabulary), trees, ids)[0]

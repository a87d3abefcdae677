"""The relational dependency language model (Sennrich, 2015)."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from cython_ext.trees.events import Extractor
from featurefn.features import Scorer, Translations
from featurefn.lm import WordScores
from featurefn.trees import Sentences, Trees
from rdlm.events import Events, Slot, TreeIds, events_of, rdlm_extractor
from rdlm.neural import ContextModel, SubModel, as_trees, in_batches
from rdlm.search import TreeModel


def _pair(flag: bool | tuple[bool, bool]) -> tuple[bool, bool]:
    return flag if isinstance(flag, tuple) else (flag, flag)


@dataclass(frozen=True, kw_only=True)
class RDLM(TreeModel, ContextModel):
    """Predicts each node's label, then its word, from its siblings and ancestors."""

    label: SubModel

    kind: ClassVar = "rdlm"

    def __post_init__(self) -> None:
        found = self.word.network.slots, self.label.network.slots
        needed = len(self.context.word_slots), len(self.context.label_slots)
        if found != needed:
            raise ValueError(
                f"{self.context} needs word and label networks with ngram_size {needed[0] + 1} and {needed[1] + 1}, "
                f"not {found[0] + 1} and {found[1] + 1}"
            )

    @property
    def parts(self) -> dict[str, SubModel]:
        return {"word": self.word, "label": self.label}

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.context.word_slots

    @cached_property
    def together(self) -> range:
        """Siblings have the same ancestors."""
        ancestors = [index for index, slot in enumerate(self.slots) if slot.up]
        return range(ancestors[0], ancestors[-1] + 1)

    def extractor(self) -> Extractor:
        return rdlm_extractor(self.context, self.word.inputs, self.label.outputs)

    def ids(self, trees: Trees) -> TreeIds:
        return TreeIds.of(trees, self.word.inputs, self.word.outputs, self.label.outputs, self.backoff)

    def events(self, trees: Trees) -> tuple[Events, Events]:
        """Word events and label events."""
        word_events, label_events = events_of(self.extractor(), trees, self.ids(trees))
        return word_events, label_events

    def scorer(self, rules: Translations, normalized: bool | tuple[bool, bool]) -> Scorer:
        return self.tree_scorer(rules, _pair(normalized))

    def word_scores(
        self,
        text: Sentences,
        *,
        normalized: bool | tuple[bool, bool] = True,
        spread: bool = False,
        threads: int | None = None,
    ) -> WordScores:
        """As for any language model; `normalized` may also be a pair, for the word and the label model."""
        trees = as_trees(text)
        batches = ((self.events(batch), len(batch.words)) for batch in in_batches(trees))
        word, label = self._owners_sums(batches, _pair(normalized), threads)
        return self._word_scores(trees, word, trees.has_node, spread, label=label)

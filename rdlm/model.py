"""The relational dependency language model (Sennrich, 2015)."""

from dataclasses import dataclass
from typing import ClassVar

from featurefn.features import Scorer, Translations
from featurefn.lm import WordScores
from featurefn.trees import Sentences, Trees
from rdlm.events import Events, extract_events
from rdlm.neural import ContextModel, SubModel, as_trees, in_pieces
from rdlm.search import TreeScorer


def _pair(flag: bool | tuple[bool, bool]) -> tuple[bool, bool]:
    return flag if isinstance(flag, tuple) else (flag, flag)


@dataclass(frozen=True, kw_only=True)
class RDLM(ContextModel):
    """Predicts each node's label, then its word, from its siblings and ancestors."""

    label: SubModel

    kind: ClassVar = "rdlm"

    def __post_init__(self) -> None:
        slots = self.word.network.slots, self.label.network.slots
        if slots != (self.context.width + 1, self.context.width):
            raise ValueError(
                f"{self.context} needs word and label networks with ngram_size {self.context.width + 2} and "
                f"{self.context.width + 1}, not {slots[0] + 1} and {slots[1] + 1}"
            )

    @property
    def parts(self) -> dict[str, SubModel]:
        return {"word": self.word, "label": self.label}

    @property
    def together(self) -> range:
        return range(self.context.width - 2 * self.context.up, self.context.width)

    def events(self, trees: Trees) -> tuple[Events, Events]:
        """Word events and label events."""
        return extract_events(
            trees, self.context, self.word.inputs, self.word.outputs, self.label.outputs, self.backoff
        )

    @property
    def state_width(self) -> int:
        return 1

    def scorer(self, rules: Translations, normalized: bool | tuple[bool, bool]) -> Scorer:
        return TreeScorer(self, rules, self.events, [*self.context.slot_depths, 0], _pair(normalized))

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
        batches = ((self.events(piece), len(piece.words)) for piece in in_pieces(trees))
        word, label = self._owners_sums(batches, _pair(normalized), threads)
        return self._word_scores(trees, word, trees.has_node, spread, label=label)

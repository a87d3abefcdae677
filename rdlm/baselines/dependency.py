"""The dependency language models without labels that RDLM is compared with."""

from dataclasses import dataclass
from typing import ClassVar

from cython_ext.trees.events import Extractor, ShenExtractor
from featurefn.features import Scorer, Translations
from featurefn.lm import WordScores
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, Trees
from rdlm.events import Events, Slot, TreeIds, dlm_extractor, events_of
from rdlm.neural import ContextModel, as_trees, in_batches
from rdlm.search import TreeModel

_SHEN_MARKERS = {
    "start": "<start_head>",
    "root_head": "<root_head>",
    "far_head": "<null_head>",
    "left_side": "<start_label>",
    "root_side": "<root_label>",
    "right_side": "<stop_label>",
}


@dataclass(frozen=True, kw_only=True)
class _WordsOnly(TreeModel):
    def ids(self, trees: Trees) -> TreeIds:
        return TreeIds.of(trees, self.word.inputs, self.word.inputs, self.word.inputs)

    def events(self, trees: Trees) -> Events:
        return events_of(self.extractor(), trees, self.ids(trees))[0]

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        return self.tree_scorer(rules, [normalized])

    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        trees = as_trees(text)
        batches = (([self.events(batch)], len(batch.words)) for batch in in_batches(trees))
        (scores,) = self._owners_sums(batches, [normalized], threads)
        return self._word_scores(trees, scores, trees.has_node, spread)


@dataclass(frozen=True, kw_only=True)
class DLM(_WordsOnly, ContextModel):
    """P(word | its siblings' words, its ancestors' words): RDLM's word events without their labels."""

    kind: ClassVar = "dlm"

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.context.dlm_slots

    def extractor(self) -> Extractor:
        return dlm_extractor(self.context, self.word.inputs)


def _shen_extractor(vocabulary: Vocabulary) -> Extractor:
    return ShenExtractor({name: vocabulary[marker] for name, marker in _SHEN_MARKERS.items()})


def shen_events(trees: Trees, vocabulary: Vocabulary) -> Events:
    """Rows of (second-last dependent, last dependent, head, side, word), going outwards from each head."""
    return events_of(_shen_extractor(vocabulary), trees, TreeIds.of(trees, vocabulary, vocabulary, vocabulary))[0]


@dataclass(frozen=True, kw_only=True)
class ShenLM(_WordsOnly):
    """The model of Shen, Xu and Weischedel (2010), with a network in place of their n-gram counts."""

    kind: ClassVar = "shen"

    @property
    def slots(self) -> tuple[Slot, ...]:
        """Two siblings towards the head, the head, and the side, which is known when the head is."""
        return Slot(False, across=-2), Slot(False, across=-1), Slot(False, up=1), Slot(True, up=1)

    def extractor(self) -> Extractor:
        return _shen_extractor(self.word.inputs)

"""The dependency language models without labels that RDLM is compared with."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featurefn.arrays import ranks_within
from featurefn.features import Scorer, Translations
from featurefn.lm import WordScores
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, Trees
from rdlm.events import Events, dlm_events
from rdlm.neural import ContextModel, NeuralModel, as_trees, in_pieces
from rdlm.search import TreeScorer
from rdlm.vocabulary import word_ids


@dataclass(frozen=True, kw_only=True)
class _WordsOnly(NeuralModel):
    @abstractmethod
    def events(self, trees: Trees) -> Events: ...

    @property
    @abstractmethod
    def slot_depths(self) -> list[int]:
        """For each slot, how deep a word must lie in a hypothesis for that slot to be known."""

    @property
    def state_width(self) -> int:
        return 1

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        return TreeScorer(self, rules, lambda trees: [self.events(trees)], self.slot_depths, [normalized])

    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        trees = as_trees(text)
        batches = (([self.events(piece)], len(piece.words)) for piece in in_pieces(trees))
        (scores,) = self._owners_sums(batches, [normalized], threads)
        return self._word_scores(trees, scores, trees.has_node, spread)


@dataclass(frozen=True, kw_only=True)
class DLM(_WordsOnly, ContextModel):
    """P(word | its siblings' words, its ancestors' words): RDLM's word events without their labels."""

    kind: ClassVar = "dlm"

    @property
    def slot_depths(self) -> list[int]:
        return [self.context.slot_depths[slot] for slot in self.context.word_slots]

    def events(self, trees: Trees) -> Events:
        return dlm_events(trees, self.context, self.word.inputs)


def shen_events(trees: Trees, vocabulary: Vocabulary) -> Events:
    """Rows of (second-last dependent, last dependent, head, side, word), going outwards from each head.

    The context is a trigram's: the head drops out once two dependents stand between. A root has only padding.
    """
    trees, start = trees.projective(), vocabulary["<start_head>"]
    ids, rows = word_ids(vocabulary, trees, True), np.flatnonzero(trees.has_node).astype(np.int32)
    is_root = trees.heads[rows] < 0
    heads = np.where(is_root, rows, (trees.heads + np.repeat(trees.offsets[:-1], trees.lengths))[rows])
    sides = np.sign(rows - heads)
    order = np.lexsort((np.abs(rows - heads), sides, heads))
    rows, heads, sides, is_root = rows[order], heads[order], sides[order], is_root[order]
    words, rank = ids[rows], ranks_within(3 * heads.astype(np.int64) + sides)
    head_words = np.where(is_root, vocabulary["<root_head>"], np.where(rank < 2, ids[heads], vocabulary["<null_head>"]))
    side_ids = vocabulary.lookup(["<start_label>", "<root_label>", "<stop_label>"])[sides + 1]
    before = [np.where(rank >= back, np.roll(words, back), start) for back in (2, 1)]
    return Events(np.column_stack([*before, head_words, side_ids, words]).astype(np.int32), rows)


@dataclass(frozen=True, kw_only=True)
class ShenLM(_WordsOnly):
    """The model of Shen, Xu and Weischedel (2010), with a network in place of their n-gram counts."""

    kind: ClassVar = "shen"

    @property
    def slot_depths(self) -> list[int]:
        return [1] * 4

    def events(self, trees: Trees) -> Events:
        return shen_events(trees, self.word.inputs)

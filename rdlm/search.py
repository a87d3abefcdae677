"""Dependency models inside a search: the set-up of `cython_ext.search.tree_scorer`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cython_ext.trees.events import Extractor
from featurefn.arrays import Doubles, Ints
from featurefn.features import Scorer, Translations
from featurefn.trees import Trees
from featurefn.trees.columns import ROOT_LABEL
from rdlm.events import Slot, TreeIds
from rdlm.neural import NeuralModel
from rdlm.vocabulary import null_symbols
lazy from cython_ext.search.tree_scorer import TreeScorer
lazy from featurefn.lm.search import items_of


class Items(NamedTuple):
    """What a model knows of the distinct words of a sentence's rules."""

    labels: Ints  # symbols
    ids: TreeIds
    shares: Doubles  # see `NeuralModel.log_shares`
    root_label: int  # the symbol above a finished translation's roots
    slot_depths: Ints
    nulls: Ints  # for each slot, its id while it is not known


@dataclass(frozen=True, kw_only=True)
class TreeModel(NeuralModel):
    """A model whose events come from an `Extractor`, in finished trees and in search alike."""

    @property
    @abstractmethod
    def slots(self) -> Sequence[Slot]:
        """Of the word network. Those of a label network are the first of them."""

    @abstractmethod
    def extractor(self) -> Extractor: ...

    @abstractmethod
    def ids(self, trees: Trees) -> TreeIds: ...

    @property
    def state_width(self) -> int:
        return 1

    def tree_scorer(self, rules: Translations, normalized: Sequence[bool]) -> Scorer:
        """`normalized` has a flag for each part."""
        assert rules.trees is not None
        root_label = rules.trees.symbols.add(ROOT_LABEL)
        rule_items, words = items_of(rules.trees)
        items = Items(
            labels=words.labels,
            ids=self.ids(words),
            shares=self.word_shares(words),
            root_label=root_label,
            slot_depths=np.array([slot.depth for slot in self.slots], np.int32),
            nulls=self.word.inputs.lookup(null_symbols(len(self.slots))),
        )
        return TreeScorer(rule_items, rules.trees.heads, items, self.extractor(), self.memos(normalized))

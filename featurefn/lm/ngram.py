"""Back-off n-gram models."""

from collections.abc import Sequence, Set
from typing import NamedTuple, Self

import numpy as np

from cython_ext.lm.ngrams import NGramMemo, Table, build
from featurefn.arrays import Array, Doubles, Floats, Ints, sum_ragged
from featurefn.features import Scorer, Translations
from featurefn.io.files import PathLike
from featurefn.io.modelfile import ModelFile, pack_strings, unpack_strings
from featurefn.lm.framing import Framed, ignoring_markers
from featurefn.lm.protocol import LanguageModel, WordScores
from featurefn.lm.search import ngram_scorer, search_ids
from featurefn.lm.spelling import Spellings
from featurefn.trees import Sentences
from featurefn.trees.coverage import review_words


class Entries(NamedTuple):
    """The n-grams of one order."""

    words: Ints  # [n, order]
    values: Floats  # [n, 2]: probability and back-off weight, as natural logs


class NGramModel(LanguageModel):
    """Its <unk> is one word's share of the uniform distribution, so an unknown word has nothing to spread."""

    kind = "ngram"
    needs_trees = False

    def __init__(self, vocabulary: Spellings, array: Ints, order: int) -> None:
        self.vocabulary = vocabulary
        self.array = array
        self.table = Table(array, order)

    @classmethod
    def from_entries(cls, vocabulary: Spellings, orders: Sequence[Entries]) -> Self:
        room = sum(len(entries.words) for entries in orders)
        while (array := build(orders, room)) is None:  # pruning left out suffixes, which need entries too
            room *= 2
        return cls(vocabulary, array, len(orders))

    def entries(self) -> list[Entries]:
        """The inverse of `from_entries`, with each order's n-grams grouped by their last words."""
        # These are annotated because mypy takes minutes to infer the types of arrays that index each other in a loop.
        suffixes: Array = self.array[:, 0]
        firsts: Array = self.array[:, 1]
        values: Array = self.array[:, 2:].view(np.float32)
        slots: Array = np.array([-1])
        words: Array = np.empty((1, 0), np.int32)
        orders = []
        for _ in range(self.table.order):
            place: Array = np.full(len(suffixes) + 2, -1)  # two more for the negative suffixes: the root's, and "free"
            place[slots] = np.arange(len(slots))
            slots = np.flatnonzero(place[suffixes] >= 0)
            slots = slots[np.lexsort((firsts[slots], place[suffixes[slots]]))]
            words = np.column_stack([firsts[slots], words[place[suffixes[slots]]]])
            listed = ~np.isnan(values[slots, 0])
            orders.append(Entries(words[listed], values[slots[listed]]))
        return orders

    def save(self, path: PathLike) -> None:
        arrays = {"table": self.array, "words": pack_strings(self.vocabulary.strings)}
        ModelFile(self.kind, {"order": self.table.order}, arrays).save(path)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        model = cls(Spellings(unpack_strings(file.arrays["words"])), file.arrays["table"], file.settings["order"])
        model.path = file.path
        return model

    @property
    def outcomes(self) -> Set[str]:
        return self.vocabulary.words

    def review(self, text: Sentences, name: str) -> None:
        review_words(name, text, self.vocabulary)

    @ignoring_markers
    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        framed = Framed.of(text, self.vocabulary)
        words, end = framed.split(self.table.score(framed.offsets, framed.ids))
        return WordScores.of_text(text, words, framed.ids[framed.is_word] == 0, end).checked(self.path)

    @property
    def state_width(self) -> int:
        return 2 * (self.table.order - 1)

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        return ngram_scorer(rules.text, self.vocabulary, NGramMemo(self.table), padding=-1)

    def estimate(self, rules: Sentences) -> Doubles:
        """The score of each rule's runs of words, each with no history."""
        ids = search_ids(rules, self.vocabulary)
        return sum_ragged(rules.offsets, np.where(ids < 0, 0, self.table.score(rules.offsets, ids)))

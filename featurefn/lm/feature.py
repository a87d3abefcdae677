"""Language models as features."""

from pathlib import Path

import numpy as np

from featurefn.arrays import Array, sum_ragged
from featurefn.features import IncrementalFeature, Scorer, Translations
from featurefn.lm.kenlm_binary import KenLMBinary
from featurefn.lm.loading import load_ngram_model
from featurefn.lm.ngram import NGramModel
from featurefn.lm.protocol import LanguageModel, WordScores
from featurefn.trees import Sentences


class LanguageModelFeature(IncrementalFeature):
    """A model's score of the whole translation, with the mass of each unknown word's class spread."""

    def __init__(
        self,
        model: LanguageModel,
        normalized: bool,
        threads: int | None,
        oov_feature: bool = False,
        factor: int = 0,
        rerank: bool = False,
    ) -> None:
        if factor:
            raise ValueError("words have no factors here; remove factor=")
        self.model = model
        self.normalized = normalized
        self.threads = threads
        self.names = ("word", "unknown") if oov_feature else ("word",)
        self.needs = frozenset({"trees"} if model.needs_trees else ())
        self.state_width = model.state_width or 0
        self.in_search = model.state_width is not None and not rerank

    def for_sentence(self, rules: Translations) -> Scorer:
        return self.model.scorer(rules, self.normalized)

    def estimate(self, rules: Translations) -> Array:
        guesses = super().estimate(rules)
        if isinstance(self.model, NGramModel | KenLMBinary):
            guesses[:, 0] = self.model.estimate(rules.text)
        return guesses

    def review(self, batch: Translations, name: str) -> None:
        self.model.review(batch.text if batch.trees is None else batch.trees, name)

    def word_scores(self, text: Sentences) -> WordScores:
        return self.model.word_scores(text, normalized=self.normalized, spread=True, threads=self.threads)

    def score(self, batch: Translations) -> Array:
        scores = self.word_scores(batch.trees if self.needs and batch.trees is not None else batch.text)
        counts = [sum_ragged(scores.offsets, scores.unknown)] if "unknown" in self.names else []
        return np.column_stack([scores.totals(), *counts])


class NGramFeature(LanguageModelFeature):
    """Moses's KENLM: the log-probability of the words and </s>; with `oov-feature`, the unknown words too.

    `order`, `lazyken` and `load` change no score, as in Moses.
    """

    def __init__(
        self, path: Path, oov_feature: bool = False, factor: int = 0, order: int = 0, lazyken: str = "", load: str = ""
    ) -> None:
        super().__init__(load_ngram_model(path, finite=True), True, None, oov_feature, factor)

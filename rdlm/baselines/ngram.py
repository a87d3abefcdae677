"""The neural n-gram model."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from featurefn.errors import InputError
from featurefn.features import Scorer, Translations
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model
from featurefn.lm import WordScores
from featurefn.lm.framing import END, START, Framed, ignoring_markers
from featurefn.lm.search import ngram_scorer
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences
from rdlm.events import Events
from rdlm.moses.nplm import read_nplm
from rdlm.neural import NeuralModel


def ngram_events(text: Sentences, order: int, inputs: Vocabulary, outputs: Vocabulary) -> tuple[Events, Framed]:
    """An event for each word and </s>. Its owner is its index in the framed text."""
    framed = Framed.of(text, inputs, order - 1)
    predicted = framed.is_word.copy()
    predicted[framed.offsets[1:] - 1] = True
    at = np.flatnonzero(predicted).astype(np.int32)
    rows = framed.ids.take(at[:, None] + np.arange(1 - order, 1))
    if outputs is not inputs:
        rows[:, -1] = Framed.of(text, outputs, order - 1).ids.take(at)
    return Events(rows, at), framed


@dataclass(frozen=True, kw_only=True)
class NeuralLM(NeuralModel):
    """P(word | the order - 1 words before it)"""

    backoff: bool = False

    kind: ClassVar = "neural"
    needs_trees = False

    @property
    def order(self) -> int:
        return self.word.network.slots + 1

    @classmethod
    def load(cls, path: PathLike, kernel: str | None = None) -> Self:
        """From our model file, or from NPLM's."""
        if is_model(first_bytes(path)):
            return super().load(path, kernel)
        word = read_nplm(path, kernel)
        if word.inputs["<unk>"] or word.outputs["<unk>"] or not (word.inputs[START] and word.outputs[END]):
            raise InputError("is no n-gram model, whose words start with <unk> and include <s> and </s>", path)
        return cls(word=word)

    @ignoring_markers
    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        events, framed = ngram_events(text, self.order, self.word.inputs, self.word.outputs)
        words, end = framed.split(*self._owners_sums([([events], len(framed.ids))], [normalized], threads))
        return self._word_scores(text, words, np.ones(len(words), bool), spread, end=end)

    @property
    def state_width(self) -> int | None:
        return 2 * (self.order - 1) if self._one_vocabulary else None

    @cached_property
    def _one_vocabulary(self) -> bool:
        return self.word.inputs.strings == self.word.outputs.strings

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        (memo,) = self.memos([normalized])
        return ngram_scorer(rules.text, self.word.inputs, memo, self.word.inputs["<null>"], self.word_shares)

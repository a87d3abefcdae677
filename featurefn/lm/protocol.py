"""What a language model answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from featurefn.arrays import Doubles, Flags, Ints, sum_ragged
from featurefn.errors import InputError
from featurefn.features import Scorer, Translations
from featurefn.io.files import PathLike
from featurefn.trees import Sentences


@dataclass(frozen=True)
class WordScores:
    """Natural-log scores, one row per word of a batch."""

    offsets: Ints
    word: Doubles
    predicted: Flags  # False for a word that has no event
    unknown: Flags
    shares: Doubles  # the part of each unknown word's score that is ln P(word | class), where that was asked for
    label: Doubles | None = None  # of the word's own label and the markers of its child list
    end: Doubles | None = None  # [sentences]: of </s>, in a model that predicts it

    def checked(self, model: PathLike | None) -> Self:
        """Refuses scores that are not numbers, which a damaged file without checksums may give."""
        if not all(part is None or part.sum() < np.inf for part in (self.word, self.label, self.end)):
            raise InputError("this model gives scores that are not numbers; it is damaged, so copy it again", model)
        return self

    @classmethod
    def of_text(cls, text: Sentences, word: Doubles, unknown: Flags, end: Doubles) -> Self:
        """From a model that predicts every word and has no classes."""
        return cls(text.offsets, word, np.ones(len(word), bool), unknown, np.zeros(unknown.sum()), end=end)

    def totals(self) -> Doubles:
        """[sentences, 1]: word scores, </s> included; [sentences, 2] with label scores."""
        sums = sum_ragged(
            self.offsets, self.word[:, None] if self.label is None else np.array([self.word, self.label]).T
        )
        if self.end is not None:
            sums[:, 0] += self.end
        return sums


class LanguageModel(ABC):
    needs_trees = True
    path: PathLike | None = None  # of its model file, for messages

    @property
    def pseudo(self) -> bool:
        """True if predictions see words to their right, so that their product is no probability."""
        return False

    @property
    @abstractmethod
    def outcomes(self) -> object:
        """The set of words, and classes of words, that it predicts. Perplexities compare only if these are equal."""

    def review(self, text: Sentences, name: str) -> None:  # noqa: B027
        """Warns if the model knows few of the text's words. Raises `SchemeError` for trees of another scheme."""

    @abstractmethod
    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        """Scores each word of `text`, which is `Trees` if the model needs them.

        Without `normalized`, a neural model skips its softmax. With `spread`, an unknown word gets its share of
        its class's probability instead of all of it, if the model knows the shares.
        """

    @property
    def state_width(self) -> int | None:
        """That of its `scorer`'s states; None if it cannot score in search."""
        return None

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        """Scores hypotheses so that a finished one's total is its `score` with `spread`."""
        raise NotImplementedError

    def score(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> Doubles:
        """Each sentence's word score and, from a model with labels, label score. See `word_scores`."""
        return self.word_scores(text, normalized=normalized, spread=spread, threads=threads).totals()

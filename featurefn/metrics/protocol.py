"""What a metric answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.metrics.formulas import Formula
from featurefn.arrays import Array, Doubles
from featurefn.features import Translations
from featurefn.metrics.references import References
from featurefn.metrics.words import split_words
from featurefn.trees import Sentences


class Metric(ABC):
    """A constructor's one optional parameter is what follows a slash in the metric's name: `meteor/german`."""

    name: str
    width: int
    """The number of statistics. The last must be the reference's length in words: MIRA scales its gains by it."""

    needs_trees = False
    needs_morphology = False
    lower_is_better = False
    needs_spaces = False  # between words, which Chinese and Japanese lack
    settings = ""

    def signature(self, references: References) -> str:
        """What it takes to repeat a score against these references."""
        return self.settings

    @abstractmethod
    def statistics(self, candidates: Translations, references: References) -> Array:
        """[n, width]: each candidate against the references of its sentence."""

    @abstractmethod
    def score(self, statistics: ArrayLike) -> Doubles:
        """Scores from 0 to 100, for statistics [..., width]: one sentence's, or the sum over a corpus."""

    def objective(self, statistics: ArrayLike) -> Doubles:
        """What tuning raises: the score, or 100 less it."""
        return 100 - self.score(statistics) if self.lower_is_better else self.score(statistics)

    @property
    def goal(self) -> str:
        """The name of the `objective`."""
        return f"100-{self.name}" if self.lower_is_better else self.name

    @property
    def terms(self) -> list[tuple[str | Callable[[Array], Doubles], int, float]]:
        """The parts of its objective, as `Formula` takes them."""
        return [(self.objective, self.width, 1.0)]

    def best_reference(self, found: Sequence[Array]) -> Array:
        """Of each reference's statistics [n, width], those that score best; the first on ties."""
        if len(found) == 1:
            return found[0]
        return np.asarray(np.array(found)[self.objective(found).argmax(axis=0), np.arange(len(found[0]))])


class CompiledMetric(Metric, ABC):
    """Its formula is the compiled one of its name."""

    @property
    def terms(self) -> list[tuple[str | Callable[[Array], Doubles], int, float]]:
        return [(self.name, self.width, 1.0)]

    def score(self, statistics: ArrayLike) -> Doubles:
        values = np.ascontiguousarray(statistics, np.float64)
        return 100 * Formula(self.terms).scores(values.reshape(-1, values.shape[-1])).reshape(values.shape[:-1])


def ratio(numerator: Array, denominator: Array) -> Doubles:
    """0 where the denominator is."""
    return np.asarray(numerator / np.where(denominator, denominator, np.inf))


class MeanMetric(Metric, ABC):
    """The mean of a value per sentence. Statistics: the value from 0 to 1, 1, and the reference's length."""

    width = 3

    def score(self, statistics: ArrayLike) -> Doubles:
        sums = np.asarray(statistics)
        return 100 * ratio(sums[..., 0], sums[..., 1])


class SentenceMetric(MeanMetric, ABC):
    """The mean of a score per sentence, against the reference that gives the best."""

    @abstractmethod
    def compare(self, candidate: list[str], reference: list[str]) -> float:
        """From 0 to 1."""

    def statistics(self, candidates: Translations, references: References) -> Array:
        words = split_words(candidates.text)

        def against(text: Sentences) -> Array:
            pairs = zip(words.tokens(), split_words(text).take(candidates.sentences).tokens(), strict=True)
            return np.array([(self.compare(ours, theirs), 1, len(theirs)) for ours, theirs in pairs]).reshape(-1, 3)

        return self.best_reference([against(each.text) for each in references.each])

"""RIBES (Isozaki et al., 2010)."""

import numpy as np

from cython_ext.metrics.ribes import ribes
from featurefn.arrays import Array, Ints
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.metrics.protocol import MeanMetric
from featurefn.metrics.references import References
from featurefn.metrics.words import LowerCase, split_words
from featurefn.trees import Sentences


class RIBES(MeanMetric):
    """As NTT's scorer: the mean over sentences of the rank correlation of word order, times precision^0.25 and
    brevity^0.1. It ignores case, unless that is "mixed". A sentence whose references are empty does not count."""

    name = "ribes"
    needs_spaces = True

    def __init__(self, case: str = "lc") -> None:
        if case not in ("lc", "mixed"):
            raise InputError(f"RIBES has no setting {case!r}; use ribes, or ribes/mixed to keep case")
        self._lower = LowerCase() if case == "lc" else None
        self.settings = f"ntt|case:{case}|alpha:0.25|beta:0.1"

    def _words(self, text: Sentences) -> tuple[Ints, Ints]:
        text = split_words(text)
        return text.offsets, self._lower(text) if self._lower else text.words

    def statistics(self, candidates: Translations, references: References) -> Array:
        ours = self._words(candidates.text)
        theirs = [self._words(each.text) for each in references.each]
        scores = np.max([ribes(*ours, *words, candidates.sentences) for words in theirs], axis=0)
        lengths = np.max([np.diff(offsets) for offsets, _ in theirs], axis=0)[candidates.sentences]
        return np.column_stack([scores, lengths > 0, lengths])

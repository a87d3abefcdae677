"""Translation edit rate (Snover et al., 2006)."""

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.metrics.edits import count_edits
from featurefn.arrays import Array, Doubles, Ints
from featurefn.features import Translations
from featurefn.metrics.protocol import Metric, ratio
from featurefn.metrics.references import References
from featurefn.metrics.words import LowerCase, split_words
from featurefn.trees import Sentences


class TER(Metric):
    """sacreBLEU's TER. Statistics: the fewest edits to any reference, and the references' mean length."""

    name = "ter"
    width = 2
    settings = "case:lc|tok:tercom|norm:no|punct:yes"
    lower_is_better = needs_spaces = True

    def __init__(self) -> None:
        self._lower = LowerCase()

    def _words(self, text: Sentences) -> tuple[Ints, Ints]:
        text = split_words(text)
        return text.offsets, self._lower(text)

    def statistics(self, candidates: Translations, references: References) -> Array:
        ours = self._words(candidates.text)
        theirs = [self._words(each.text) for each in references.each]
        edits = np.min([count_edits(*ours, *words, candidates.sentences) for words in theirs], axis=0)
        lengths = np.mean([np.diff(offsets) for offsets, _ in theirs], axis=0)
        return np.column_stack([edits, lengths[candidates.sentences]])

    def score(self, statistics: ArrayLike) -> Doubles:
        edits, length = np.moveaxis(np.asarray(statistics), -1, 0)
        return 100 * np.where(length, ratio(edits, length), edits > 0)

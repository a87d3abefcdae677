"""Translation edit rate (Snover et al., 2006)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.metrics.edits import count_edits
from featurefn.arrays import Array, Doubles, Ints
from featurefn.features import Translations
from featurefn.metrics.chains import split_words
from featurefn.metrics.protocol import Metric, ratio
from featurefn.metrics.references import References
from featurefn.symbols import Symbols
from featurefn.trees import Sentences


class TER(Metric):
    """sacreBLEU's TER. Statistics: the fewest edits to any reference, and the references' mean length."""

    name, width, settings = "ter", 2, "case:lc|tok:tercom|norm:no|punct:yes"
    lower_is_better = True

    def __init__(self) -> None:
        self._lower = Symbols()

    def _lowered(self, strings: Sequence[str]) -> Ints:
        return self._lower.add_all(map(str.lower, strings))

    def _words(self, text: Sentences) -> tuple[Ints, Ints]:
        text = split_words(text)
        return text.offsets, text.symbols.map(self._lowered)[text.words]

    def statistics(self, candidates: Translations, references: References) -> Array:
        ours, theirs = self._words(candidates.text), [self._words(each.text) for each in references.each]
        edits = np.min([count_edits(*ours, *words, candidates.sentences) for words in theirs], axis=0)
        lengths = np.mean([np.diff(offsets) for offsets, _ in theirs], axis=0)
        return np.column_stack([edits, lengths[candidates.sentences]])

    def score(self, statistics: ArrayLike) -> Doubles:
        edits, length = np.moveaxis(np.asarray(statistics), -1, 0)
        return 100 * np.where(length, ratio(edits, length), edits > 0)

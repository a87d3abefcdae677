"""The length of a translation."""

from featurefn.arrays import Array, sum_ragged
from featurefn.features.incremental import SLOT
from featurefn.features.protocol import LocalFeature, Translations


class WordCount(LocalFeature):
    """The number of words. It lets tuning offset a language model's liking for short translations."""

    names = ("words",)

    def score(self, batch: Translations) -> Array:
        return sum_ragged(batch.text.offsets, batch.text.words != SLOT)[:, None]

"""What all language models share."""

from featurefn.lm.protocol import LanguageModel, WordScores
from featurefn.lm.unknown import UnknownWords

__all__ = ["LanguageModel", "UnknownWords", "WordScores"]

"""METEOR, through NLTK."""

from functools import cache
from types import SimpleNamespace

lazy from nltk.stem.snowball import SnowballStemmer
lazy from nltk.translate.meteor_score import single_meteor_score

from featurefn.errors import InputError
from featurefn.metrics.protocol import SentenceMetric

_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])


class METEOR(SentenceMetric):
    """The mean over sentences of NLTK's METEOR (Lavie and Agarwal, 2007), matching lower-cased words and then
    their Snowball stems. It has no synonyms or paraphrases, so its scores are not those of METEOR 1.5."""

    name = "meteor"
    needs_spaces = True

    def __init__(self, language: str = "english") -> None:
        if language not in SnowballStemmer.languages:
            raise InputError(f"METEOR has no stemmer for {language!r}; use {', '.join(SnowballStemmer.languages)}")
        self._stemmer = SimpleNamespace(stem=cache(SnowballStemmer(language).stem))
        self.settings = f"nltk|case:lc|stem:{language}|synonyms:no|alpha:0.9|beta:3|gamma:0.5"

    def compare(self, candidate: list[str], reference: list[str]) -> float:
        return float(single_meteor_score(reference, candidate, stemmer=self._stemmer, wordnet=_NO_SYNONYMS))

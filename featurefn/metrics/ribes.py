"""RIBES, through NLTK."""

from featurefn.errors import InputError
from featurefn.metrics.protocol import SentenceMetric


class RIBES(SentenceMetric):
    """The mean over sentences of RIBES (Isozaki et al., 2010): the rank correlation of word order, times
    precision^0.25 and brevity^0.1."""

    name, settings = "ribes", "nltk|case:mixed|alpha:0.25|beta:0.1"

    def compare(self, candidate: list[str], reference: list[str]) -> float:
        from nltk.translate.ribes_score import MAX_ALIGNMENT_LEN, sentence_ribes

        if max(len(candidate), len(reference)) > MAX_ALIGNMENT_LEN:
            raise InputError(f"RIBES takes sentences of up to {MAX_ALIGNMENT_LEN} words; split the text into sentences")
        return float(sentence_ribes([reference], candidate)) if candidate else 0.0

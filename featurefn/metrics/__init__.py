"""Metrics: statistics that add up over sentences, and a formula over their sum."""

from featurefn.metrics.agreement import Agreement
from featurefn.metrics.chains import BLEU, HWCM, ChrF
from featurefn.metrics.meteor import METEOR
from featurefn.metrics.protocol import Metric, SentenceMetric
from featurefn.metrics.registry import Mixture, parse_metric
from featurefn.metrics.ribes import RIBES
from featurefn.metrics.ter import TER

__all__ = [
    "BLEU",
    "HWCM",
    "METEOR",
    "RIBES",
    "TER",
    "Agreement",
    "ChrF",
    "Metric",
    "Mixture",
    "SentenceMetric",
    "parse_metric",
]

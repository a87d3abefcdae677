"""Metrics: statistics that add up over sentences, and a formula over their sum."""

from tuning.metrics.agreement import Agreement
from tuning.metrics.chains import BLEU, HWCM, ChrF
from tuning.metrics.meteor import METEOR
from tuning.metrics.protocol import Metric, SentenceMetric
from tuning.metrics.registry import Mixture, parse_metric
from tuning.metrics.ribes import RIBES
from tuning.metrics.ter import TER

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

"""Metrics, and tuning feature weights against them."""

from tuning.evaluation import evaluate
from tuning.metrics import BLEU, HWCM, Metric, Mixture, References, parse_metric
from tuning.mira import Candidates, MiraSettings, TuningResult, mira
from tuning.tuner import tune

__all__ = [
    "BLEU",
    "HWCM",
    "Candidates",
    "Metric",
    "MiraSettings",
    "Mixture",
    "References",
    "TuningResult",
    "evaluate",
    "mira",
    "parse_metric",
    "tune",
]

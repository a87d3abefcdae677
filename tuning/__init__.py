"""Metrics, and tuning feature weights against them."""

from tuning.evaluation import evaluate
from tuning.metrics import BLEU, HWCM, RIBES, Metric, Mixture, References, parse_metric
from tuning.mira import Candidates, MiraSettings, TuningResult, mira
from tuning.rounds import tune_decoder
from tuning.tuner import tune

__all__ = [
    "BLEU",
    "HWCM",
    "RIBES",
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
    "tune_decoder",
]

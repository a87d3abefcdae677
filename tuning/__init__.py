"""Metrics, significance, and tuning feature weights."""

from tuning.decoding import tune_decoder
from tuning.evaluation import evaluate
from tuning.external import Round, tune_external
from tuning.metrics import (
    BLEU,
    HWCM,
    METEOR,
    RIBES,
    TER,
    Agreement,
    ChrF,
    Metric,
    Mixture,
    SentenceMetric,
    parse_metric,
)
from tuning.mira import Candidates, MiraSettings, TuningResult, mira
from tuning.references import References
from tuning.rounds import History
from tuning.tuner import tune

__all__ = [
    "BLEU",
    "HWCM",
    "METEOR",
    "RIBES",
    "TER",
    "Agreement",
    "Candidates",
    "ChrF",
    "History",
    "Metric",
    "MiraSettings",
    "Mixture",
    "References",
    "Round",
    "SentenceMetric",
    "TuningResult",
    "evaluate",
    "mira",
    "parse_metric",
    "tune",
    "tune_decoder",
    "tune_external",
]

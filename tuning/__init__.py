"""Metrics, significance, and tuning feature weights."""

from featurefn.metrics import (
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
from featurefn.metrics.references import References
from tuning.drivers.decoding import tune_decoder
from tuning.drivers.external import Round, tune_external
from tuning.drivers.job import TuningOptions
from tuning.drivers.lists import tune
from tuning.drivers.rounds import History
from tuning.evaluation.scores import EvaluationOptions, evaluate
from tuning.optimisers.candidates import Candidates
from tuning.optimisers.mira import MiraSettings, TuningResult, mira

__all__ = [
    "BLEU",
    "HWCM",
    "METEOR",
    "RIBES",
    "TER",
    "Agreement",
    "Candidates",
    "ChrF",
    "EvaluationOptions",
    "History",
    "Metric",
    "MiraSettings",
    "Mixture",
    "References",
    "Round",
    "SentenceMetric",
    "TuningOptions",
    "TuningResult",
    "evaluate",
    "mira",
    "parse_metric",
    "tune",
    "tune_decoder",
    "tune_external",
]

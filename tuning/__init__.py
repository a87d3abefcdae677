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
lazy from tuning.drivers.decoding import tune_decoder
lazy from tuning.drivers.external import Round, tune_external
lazy from tuning.drivers.job import TuningOptions
lazy from tuning.drivers.lists import tune
lazy from tuning.drivers.rounds import History
lazy from tuning.evaluation.scores import EvaluationOptions, evaluate
lazy from tuning.optimisers.candidates import Candidates
lazy from tuning.optimisers.mira import MiraSettings, TuningResult, mira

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

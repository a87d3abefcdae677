"""From a name to a metric. Built-in metrics are found as plug-ins are."""

import inspect
import math
import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from featurefn.arrays import Array, Doubles, offsets_of
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.metrics.protocol import Metric
from featurefn.metrics.references import References
from featurefn.runtime.plugins import installed, load_plugin

GROUP = "featurefn.metrics"


class Mixture(Metric):
    """The weighted mean of some metrics' objectives. Its statistics are theirs, side by side."""

    def __init__(self, metrics: Sequence[Metric], weights: Sequence[float]) -> None:
        if not (all(0 <= weight < math.inf for weight in weights) and sum(weights) > 0):
            raise InputError(f"{list(weights)} cannot weigh metrics; give numbers from 0, and one above it")
        self.metrics = list(metrics)
        self.weights = [weight / sum(weights) for weight in weights]
        self.name = "+".join(metric.name for metric in metrics)
        self.width = sum(metric.width for metric in metrics)
        self.needs_spaces = any(metric.needs_spaces for metric in metrics)
        self.needs_trees = any(metric.needs_trees for metric in metrics)
        self.needs_morphology = any(metric.needs_morphology for metric in metrics)

    def signature(self, references: References) -> str:
        return "|".join(f"{metric.name}:[{metric.signature(references)}]" for metric in self.metrics)

    @property
    def terms(self) -> list[tuple[str | Callable[[Array], Doubles], int, float]]:
        pairs = zip(self.metrics, self.weights, strict=True)
        return [(kind, width, weight * own) for metric, weight in pairs for kind, width, own in metric.terms]

    def statistics(self, candidates: Translations, references: References) -> Array:
        return np.hstack([metric.statistics(candidates, references) for metric in self.metrics])

    def score(self, statistics: ArrayLike) -> Doubles:
        parts = np.split(np.asarray(statistics), offsets_of([metric.width for metric in self.metrics])[1:-1], axis=-1)
        return np.asarray(sum(w * m.objective(p) for m, w, p in zip(self.metrics, self.weights, parts, strict=True)))


def _metric(name: str, argument: str | None) -> Metric:
    if ":" not in name and name.lower() not in (names := installed(GROUP)):
        raise InputError(f"unknown metric {name!r}; use {', '.join(sorted(names))}, or a mixture like 2*bleu+hwcm")
    found = load_plugin(name if ":" in name else name.lower(), GROUP)
    if not (isinstance(found, type) and issubclass(found, Metric)) or inspect.isabstract(found):
        raise InputError(f"{name} is not a metric; derive it from tuning.SentenceMetric or tuning.Metric")
    if argument and not inspect.signature(found).parameters:
        raise InputError(f"{name} takes no setting; remove /{argument}")
    metric = found(*[argument] * bool(argument))
    if not hasattr(metric, "name") or not hasattr(metric, "width"):
        raise InputError(f"the metric {name} has no `name` or no `width`; set both in its class")
    return metric


def parse_metric(text: str | Metric) -> Metric:
    """A name, `name/setting`, `module:Class`, or a mixture such as `bleu+hwcm` or `0.7*bleu+0.3*meteor/german`."""
    if isinstance(text, Metric):
        return text
    metrics = []
    weights = []
    for term in text.replace(" ", "").split("+"):
        found = re.fullmatch(r"(?:(\d*\.?\d+)\*)?([^/]*)(?:/(.*))?", term, re.DOTALL)
        assert found
        metrics.append(_metric(found[2], found[3]))
        weights.append(float(found[1] or 1))
    return metrics[0] if len(metrics) == 1 else Mixture(metrics, weights)

"""Metrics: statistics that add up over sentences, and a formula over their sum."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.chains import match
from cython_ext.mira import Formula
from featurefn.arrays import Array, Doubles, Ints
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.files import PathLike
from featurefn.nbest import stream_output
from featurefn.symbols import Symbols
from featurefn.trees import Sentences, Trees
from tuning.ribes import sentence_ribes

Chains = tuple[Ints, Ints, Ints]  # offsets, words, and the word that each hangs from


@dataclass(frozen=True)
class References:
    """A translation per sentence. Candidates must be read with the same `text.symbols`."""

    text: Sentences
    trees: Trees | None = None
    name: str = "the reference"

    def __len__(self) -> int:
        return len(self.text)

    def check_count(self, path: PathLike, count: int) -> None:
        if count != len(self):
            raise InputError(f"has {count} sentences, but {self.name} has {len(self)}; give matching files", path)

    @classmethod
    def read(
        cls, path: PathLike, format: str | None = None, trees: bool | None = None, symbols: Symbols | None = None
    ) -> Self:
        """The options are those of `featurefn.nbest.stream_output`."""
        parts = list(stream_output(path, format, trees, symbols))
        if not parts:
            raise InputError("this file is empty; give a translation for each sentence", path)
        parsed = [batch for _, batch in parts if batch is not None]
        text = Sentences.join([text.plain for text, _ in parts])
        return cls(text, Trees.join(parsed) if parsed else None, str(path))


class Metric(ABC):
    name: str
    formula_name: str  # one of the compiled formulas
    needs_trees = False

    @property
    def formula(self) -> Formula:
        return Formula([self.formula_name], [1.0])

    @abstractmethod
    def statistics(self, candidates: Translations, references: References) -> Array:
        """[n, width]: each candidate against the reference of its sentence."""

    def score(self, statistics: ArrayLike) -> Doubles:
        """Scores from 0 to 100, for statistics [..., width]: one sentence's, or the sum over a corpus."""
        values = np.ascontiguousarray(statistics, np.float64)
        return 100 * self.formula.scores(values.reshape(-1, values.shape[-1])).reshape(values.shape[:-1])


def _same_symbols(candidates: Sentences, references: Sentences) -> None:
    if candidates.symbols is not references.symbols:
        raise ValueError("read the candidates with symbols=references.text.symbols")


def _has_space(strings: Sequence[str]) -> Array:
    return np.array([string.split() != [string] for string in strings], bool)


def _ngram_chains(text: Sentences) -> Chains:
    if text.symbols.map(_has_space)[text.words].any():
        text = Sentences.from_tokens([" ".join(tokens).split() for tokens in text.tokens()], text.symbols)
    previous = np.arange(-1, len(text.words) - 1, dtype=np.int32) - np.repeat(text.offsets[:-1], text.lengths)
    return text.offsets, text.words, previous


class BLEU(Metric):
    """sacreBLEU's score with tokenize="none". Statistics: m1 t1 ... m4 t4 r, as in Moses."""

    name = formula_name = "bleu"

    def statistics(self, candidates: Translations, references: References) -> Array:
        _same_symbols(candidates.text, references.text)
        counts = match(_ngram_chains(candidates.text), _ngram_chains(references.text), candidates.sentences)
        return np.column_stack([counts[:, :2].transpose(0, 2, 1).reshape(-1, 8), counts[:, 2, 0]])


def _head_chains(trees: Trees) -> Chains:
    return trees.offsets, np.where(trees.has_node, trees.words, np.int32(-1)), trees.heads


class HWCM(Metric):
    """The F-score of head-word chains of 1 to 4 words. Statistics: m h r for each length, as in Moses."""

    name = formula_name = "hwcm"
    needs_trees = True

    def statistics(self, candidates: Translations, references: References) -> Array:
        if candidates.trees is None or references.trees is None:
            raise InputError("HWCM compares trees; give them for both the reference and the candidates")
        _same_symbols(candidates.trees, references.trees)
        counts = match(_head_chains(candidates.trees), _head_chains(references.trees), candidates.sentences)
        return counts.transpose(0, 2, 1).reshape(-1, 12)


class RIBES(Metric):
    """The mean over sentences of RIBES (Isozaki et al., 2010). Statistics: score, 1, reference length."""

    name, formula_name = "ribes", "mean"

    def statistics(self, candidates: Translations, references: References) -> Array:
        pairs = zip(candidates.text.tokens(), references.text.take(candidates.sentences).tokens(), strict=True)
        return np.array([(sentence_ribes(ours, theirs), 1, len(theirs)) for ours, theirs in pairs], float).reshape(
            -1, 3
        )


class Mixture(Metric):
    """The weighted mean of some metrics. Its statistics are theirs, side by side."""

    def __init__(self, metrics: Sequence[Metric], weights: Sequence[float]) -> None:
        if not (all(0 <= weight < math.inf for weight in weights) and sum(weights) > 0):
            raise InputError(f"{list(weights)} cannot weigh metrics; give numbers from 0, and one above it")
        self.metrics, self.weights = list(metrics), [weight / sum(weights) for weight in weights]
        self.name = "+".join(metric.name for metric in metrics)
        self.needs_trees = any(metric.needs_trees for metric in metrics)

    @property
    def formula(self) -> Formula:
        return Formula([metric.formula_name for metric in self.metrics], self.weights)

    def statistics(self, candidates: Translations, references: References) -> Array:
        return np.hstack([metric.statistics(candidates, references) for metric in self.metrics])


METRICS: dict[str, Metric] = {metric.name: metric for metric in (BLEU(), HWCM(), RIBES())}


def parse_metric(text: str) -> Metric:
    """`bleu`, `hwcm`, `ribes`, or a mixture such as `bleu+hwcm` or `0.7*bleu+0.3*hwcm`."""
    metrics, weights = [], []
    for term in text.lower().replace(" ", "").split("+"):
        found = re.fullmatch(r"(?:(\d*\.?\d+)\*)?(\w+)", term)
        if not found or found[2] not in METRICS:
            raise InputError(f"unknown metric {term!r}; use {', '.join(METRICS)}, or a mixture like 2*bleu+hwcm")
        metrics.append(METRICS[found[2]])
        weights.append(float(found[1] or 1))
    return metrics[0] if len(metrics) == 1 else Mixture(metrics, weights)

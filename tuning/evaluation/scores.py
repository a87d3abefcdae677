"""Scoring files of translations."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self

from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.io.files import PathLike, as_paths
from featurefn.io.output import check_output
from featurefn.metrics import Agreement, Metric, parse_metric
from featurefn.metrics.bootstrap import SAMPLES, interval, p_value, resampled_scores
from featurefn.metrics.comparison import Comparison
from featurefn.metrics.references import References
from featurefn.metrics.sources import check_tree_scheme, check_tree_sources
from featurefn.nbest import Reading
from featurefn.text import Parser
from featurefn.trees import Sentences
from featurefn.trees.coverage import schemes_checked
from featurefn.trees.pairing import check_words
lazy from featurefn.lm.loading import load_model
lazy from tuning.evaluation.report import write_report

log = logging.getLogger(__name__)

type Row = dict[str, Any]


@dataclass(frozen=True)
class EvaluationOptions:
    bootstrap: bool = False  # adds each metric's `NAME_interval`, and `NAME_p` against the first file
    samples: int = SAMPLES
    seed: int = 1
    report: PathLike | None = None  # an HTML page to write
    model: PathLike | None = None  # a language model, whose surprisal shades the report's words
    parser: Parser | None = None  # gives trees to the sentences that have none
    format: str | None = None
    reference_format: str | None = None
    any_scheme: bool = False  # go on with trees whose tags or labels are of another scheme

    @property
    def resamples(self) -> bool:
        return bool(self.bootstrap or self.report)


@dataclass(frozen=True)
class _Output:
    file: References
    comparison: Comparison
    translations: Translations

    @classmethod
    def compared(cls, file: References, references: References, metrics: Sequence[Metric]) -> Self:
        references.check_count(file.name, len(file))
        comparison = Comparison.between(file.batches[0], references, metrics)
        text = Sentences.join(list(map(comparison.view, file.batches)))
        for each in comparison.references.each:
            check_words(text, file.name, each.text, each.name)
        return cls(file, comparison, Translations(text, file.translations.sentences, file.trees))

    def signature(self, metric: Metric) -> str:
        form = "" if metric.needs_trees or metric.needs_morphology else self.comparison.description
        return "|".join(filter(None, [metric.signature(self.comparison.references), form]))

    def is_comparable(self, other: _Output, metric: Metric) -> bool:
        """Not if one is scored as raw text and the other as tokens, unless the metric sees no difference."""
        ours = self.comparison.references
        theirs = other.comparison.references
        if metric.signature(ours) != metric.signature(theirs):
            return False
        return (
            not metric.needs_spaces or ours.is_raw == theirs.is_raw or [*ours.text.tokens()] == [*theirs.text.tokens()]
        )


def _named(metrics: Sequence[str | Metric]) -> dict[str, Metric]:
    chosen: dict[str, Metric] = {}
    for given in metrics:
        name = given.strip() if isinstance(given, str) else given.name
        if name in (*chosen, "file", "signatures"):
            raise InputError(f"two columns would be named {name}; give each metric once, with a name of its own")
        chosen[name] = parse_metric(given)
    return chosen


def _check_trees(files: Sequence[References], references: References, options: EvaluationOptions) -> None:
    check_tree_sources([batch for file in files for batch in file.batches], options.parser)
    for file in files:
        if file.trees is not None and references.trees is not None:
            with schemes_checked(options.any_scheme):
                check_tree_scheme(file.trees, file.name, references.trees, references.name)


def _default_metrics(files: Sequence[References], references: References, options: EvaluationOptions) -> list[str]:
    if any(each.trees is None for each in references.each):
        return ["bleu"]
    try:
        _check_trees(files, references, options)
    except InputError as error:
        log.warning("leaving out HWCM: %s", error)
        return ["bleu"]
    return ["bleu", "hwcm"]


def _add_scores(rows: list[Row], outputs: list[_Output], name: str, metric: Metric, options: EvaluationOptions) -> None:
    found = {
        index: metric.statistics(output.translations, output.comparison.references)
        for index, output in enumerate(outputs)
        if output.translations.trees is not None or not metric.needs_trees
    }
    for index, row in enumerate(rows):
        row[name] = float(metric.score(found[index].sum(axis=0))) if index in found else None
        if isinstance(metric, Agreement):
            row["agreement_errors"] = int(found[index][:, 0].sum())
    if not (found and options.resamples):
        return
    scores = dict(zip(found, resampled_scores(metric, [*found.values()], options.samples, options.seed), strict=True))
    for index, row in enumerate(rows):
        row[f"{name}_interval"] = interval(scores[index]) if index in found else None
        is_paired = index and index in found and 0 in found and outputs[index].is_comparable(outputs[0], metric)
        row[f"{name}_p"] = p_value(row[name] - rows[0][name], scores[index] - scores[0]) if is_paired else None


def _shared_signature(metric: Metric, references: References, options: EvaluationOptions) -> list[str]:
    parts = [f"nrefs:{len(references.each)}"]
    if options.parser and (metric.needs_trees or metric.needs_morphology):
        parts += f"parser:{options.parser.name}", f"tokens:{options.parser.tokenizer}"
    if options.resamples:
        parts += f"bs:{options.samples}", f"seed:{options.seed}"
    return [*parts, f"featurefn:{version('featurefn')}"]


def evaluate(
    reference: PathLike | Sequence[PathLike],
    candidates: PathLike | Sequence[PathLike],
    metrics: Sequence[str | Metric] | None = None,
    **keywords: Any,
) -> list[Row]:
    """For each candidate file: `file`, each metric's score from 0 to 100, and their `signatures`.

    By default: BLEU and, if the reference has trees, HWCM, which is None for a candidate that has none. The keywords
    are the fields of `EvaluationOptions`.
    """
    options = EvaluationOptions(**keywords)
    parser = options.parser
    if options.report:
        inputs = [*as_paths(reference), *as_paths(candidates), options.model, *(parser.files if parser else ())]
        check_output(options.report, inputs)
    chosen = _named([metrics] if isinstance(metrics, str) else metrics or ())
    needs_trees = any(metric.needs_trees for metric in chosen.values())
    morphology = any(metric.needs_morphology for metric in chosen.values())
    trees = True if needs_trees else False if chosen and not options.report else None
    parser = parser if trees is not False or morphology else None
    shading = load_model(options.model) if options.model else None
    references = References.read(
        reference, Reading(options.reference_format, trees, parser, False, "--reference-format")
    )
    reading = Reading(options.format, trees, parser, morphology)
    files = [References.read(path, reading, references.text.symbols) for path in as_paths(candidates)]
    if needs_trees:
        _check_trees(files, references, options)
    chosen = chosen or _named(_default_metrics(files, references, options))
    outputs = [_Output.compared(file, references, [*chosen.values()]) for file in files]

    rows: list[Row] = [{"file": file.name} for file in files]
    for name, metric in chosen.items():
        _add_scores(rows, outputs, name, metric, options)
    for row, output in zip(rows, outputs, strict=True):
        row["signatures"] = {
            name: "|".join(filter(None, [output.signature(metric), *_shared_signature(metric, references, options)]))
            for name, metric in chosen.items()
        }
    if options.report:
        for file in files:
            with schemes_checked(options.any_scheme):
                if shading:
                    shading.review(file.trees or file.text, f"{options.model}, on {file.name},")
        chrf = parse_metric("chrf")
        scores = [chrf.score(chrf.statistics(each.translations, each.comparison.references)) for each in outputs]
        write_report(options.report, rows, references, files, scores, shading)
    return rows

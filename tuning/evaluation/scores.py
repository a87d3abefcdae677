"""Scoring files of translations."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from featurefn.io.files import PathLike, as_paths
from featurefn.io.output import check_output
from featurefn.metrics import Agreement, Metric, parse_metric
from featurefn.metrics.bootstrap import SAMPLES, interval, p_value, resampled_scores
from featurefn.metrics.references import References
from featurefn.text import Parser
from tuning.evaluation.report import write_report
lazy from featurefn.lm.loading import load_model


def evaluate(
    reference: PathLike | Sequence[PathLike],
    candidates: Sequence[PathLike],
    metrics: Sequence[str | Metric] | None = None,
    *,
    bootstrap: bool = False,
    samples: int = SAMPLES,
    seed: int = 1,
    report: PathLike | None = None,
    model: PathLike | None = None,
    parser: Parser | None = None,
    format: str | None = None,
    reference_format: str | None = None,
) -> list[dict[str, Any]]:
    """For each candidate file: `file`, each metric's score from 0 to 100, and their `signatures`.

    By default: BLEU and, if the reference has trees, HWCM, which is None for a candidate that has none. With
    `bootstrap`, each metric has `NAME_interval` too, and `NAME_p` against the first file. `report` is an HTML page
    to write, whose words are shaded by their surprisal under the language `model`.
    """
    if report:
        check_output(report, [*as_paths(reference), *candidates, model])
    chosen = {name if isinstance(name, str) else name.name: parse_metric(name) for name in metrics or ()}
    trees = True if any(m.needs_trees for m in chosen.values()) else False if chosen and not report else None
    morphology, shading = (
        any(m.needs_morphology for m in chosen.values()),
        load_model(model) if model else None,
    )
    references = References.read(reference, reference_format, trees, parser=parser)
    if not chosen:
        parsed = all(each.trees is not None for each in references.each)
        chosen = {name: parse_metric(name) for name in ["bleu", "hwcm"][: 1 + parsed]}
    outputs = [References.read(path, format, trees, references.text.symbols, parser, morphology) for path in candidates]
    for output in outputs:
        references.check_count(output.name, len(output))

    shared = [f"nrefs:{len(references.each)}", *([f"parser:{parser.name}|tokens:{parser.tokenizer}"] if parser else [])]
    shared += [f"bs:{samples}|seed:{seed}"] * bool(bootstrap or report) + [f"featurefn:{version('featurefn')}"]
    signatures = {name: "|".join(filter(None, [metric.settings, *shared])) for name, metric in chosen.items()}
    rows: list[dict[str, Any]] = [{"file": output.name} for output in outputs]
    for name, metric in chosen.items():
        found = {
            index: metric.statistics(output.translations, references)
            for index, output in enumerate(outputs)
            if output.trees is not None or not metric.needs_trees
        }
        for index, row in enumerate(rows):
            row[name] = float(metric.score(found[index].sum(axis=0))) if index in found else None
            if isinstance(metric, Agreement):
                row["agreement_errors"] = int(found[index][:, 0].sum())
        if found and (bootstrap or report):
            scores = dict(zip(found, resampled_scores(metric, [*found.values()], samples, seed), strict=True))
            for index, row in enumerate(rows):
                row[f"{name}_interval"] = interval(scores[index]) if index in found else None
                paired = index and index in found and 0 in found
                row[f"{name}_p"] = p_value(row[name] - rows[0][name], scores[index] - scores[0]) if paired else None
    rows = [row | {"signatures": signatures} for row in rows]
    if report:
        write_report(report, rows, references, outputs, shading)
    return rows

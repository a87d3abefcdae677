"""Scoring files of translations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from featurefn.features import Translations
from featurefn.files import PathLike
from tuning.metrics import References, parse_metric


def evaluate(
    reference: PathLike,
    candidates: Sequence[PathLike],
    metrics: Sequence[str] | None = None,
    *,
    format: str | None = None,
    reference_format: str | None = None,
) -> list[dict[str, Any]]:
    """For each candidate file, `file` and each metric's score from 0 to 100.

    By default: BLEU and, if the reference has trees, HWCM, which is None for a candidate that has none.
    """
    chosen = {name: parse_metric(name) for name in metrics or ()}
    trees = any(metric.needs_trees for metric in chosen.values()) if chosen else None
    references = References.read(reference, reference_format, trees)
    if not chosen:
        trees = False if references.trees is None else None
        chosen = {name: parse_metric(name) for name in (["bleu"] if references.trees is None else ["bleu", "hwcm"])}
    rows = []
    for path in candidates:
        output = References.read(path, format, trees, references.text.symbols)
        references.check_count(path, len(output))
        batch = Translations(output.text, np.arange(len(output), dtype=np.int32), output.trees)
        row: dict[str, Any] = {"file": str(path), **dict.fromkeys(chosen)}
        for name, metric in chosen.items():
            if output.trees is not None or not metric.needs_trees:
                row[name] = float(metric.score(metric.statistics(batch, references).sum(axis=0)))
        rows.append(row)
    return rows

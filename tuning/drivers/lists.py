"""Tuning a configuration on n-best lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from featurefn.features.saving import write_config
from featurefn.io.files import PathLike
from featurefn.metrics.references import References
from featurefn.nbest import ListModel
from featurefn.symbols import Symbols
from tuning.drivers.job import Job, Judge
from tuning.optimisers.candidates import Candidates
from tuning.optimisers.mira import TuningResult, mira


@dataclass(frozen=True)
class Tuned:
    weights: dict[str, list[float]]  # by feature name
    result: TuningResult


def read_candidates(model: ListModel, job: Job, references: References) -> tuple[Candidates, Symbols]:
    """The model's list with its features and statistics, and the list's feature names."""
    judge = Judge(job, references)
    parts = []
    count = 0
    for scored in model.score_lists({"trees"} if job.metric.needs_trees else set(), references.text.symbols):
        lists = scored.lists
        count += len(lists.offsets) - 1
        if count <= len(references):
            statistics = judge.statistics(lists)
            parts.append(Candidates(lists.offsets, scored.dense, scored.sparse, statistics, scored.remainders))
    references.check_count(lists.origin.path, count)
    judge.finish(lists.origin.path)
    return Candidates.join(parts), lists.scores.names


def tune(
    config: PathLike, nbest: PathLike, reference: PathLike | Sequence[PathLike], output: PathLike, **keywords: Any
) -> Tuned:
    """Tunes the configuration's weights on a list, and writes it with the new ones to `output`. The keywords are the
    fields of `TuningOptions`: `source`, `metric`, `settings`, `parser` and others."""
    job = Job.checked(config, reference, output, keywords, nbest)
    references = job.read_references()
    model = ListModel(job.config, nbest, job.list_options())
    model.tuneable(Symbols(), job.settings.freeze)  # refuses a misspelt name before the list is read
    candidates, names = read_candidates(model, job, references)
    names.add_all(model.sparse_names)  # those that the list lacks are scaled with the rest
    free = model.tuneable(names, job.settings.freeze)
    result = mira(candidates, job.metric, model.weights(names), job.settings, free)
    weights = model.named(result.weights, names)
    write_config(job.config, output, weights, job.paths, list_weights=model.list_weights)
    return Tuned(weights, result)

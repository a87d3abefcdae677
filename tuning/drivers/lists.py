"""Tuning a configuration on n-best lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from featurefn.io.files import PathLike
from featurefn.io.output import write_lines
from featurefn.metrics import Metric
from featurefn.metrics.references import References
from featurefn.nbest import ListModel
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Trees, read_trees
from tuning.drivers.job import Job, moved_paths
from tuning.optimisers.mira import Candidates, MiraSettings, TuningResult, mira


@dataclass(frozen=True)
class Tuned:
    weights: dict[str, list[float]]  # by feature name
    result: TuningResult


def read_candidates(
    model: ListModel, metric: Metric, references: References, source: Trees | None
) -> tuple[Candidates, Symbols]:
    """The model's list with its features and statistics, and the list's feature names."""
    parts, count = [], 0
    for scored in model.score_lists(source, {"trees"} if metric.needs_trees else set(), references.text.symbols):
        lists = scored.lists
        count += len(lists.offsets) - 1
        if count <= len(references):
            statistics = metric.statistics(lists.translations, references)
            parts.append(Candidates(lists.offsets, scored.dense, scored.sparse, statistics))
    references.check_count(lists.block.path, count)
    return Candidates.join(parts), lists.names


def tune(
    config: PathLike,
    nbest: PathLike,
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    source: PathLike | None = None,
    metric: str | Metric = "bleu",
    settings: MiraSettings | None = None,
    parser: Parser | None = None,
    format: str | None = None,
    list_format: str | None = None,
    reference_format: str | None = None,
    threads: int | None = None,
) -> Tuned:
    """Tunes the configuration's weights on a list, and writes it with the new ones to `output`."""
    job = Job.checked(config, output, metric, settings, reference, nbest, source)
    references = References.read(reference, reference_format, job.metric.needs_trees, parser=parser)
    sources = None if source is None else read_trees(source, format)
    model = ListModel(job.config, nbest, threads, list_format, parser)
    moved = moved_paths(job.config, output, model.kept)
    model.tuneable(Symbols(), job.settings.freeze)  # refuses a misspelt name before the list is read
    candidates, names = read_candidates(model, job.metric, references, sources)
    result = mira(
        candidates, job.metric, model.weights(names), job.settings, model.tuneable(names, job.settings.freeze)
    )
    weights = model.named(result.weights, names)
    write_lines(output, job.config.render(weights, moved))
    return Tuned(weights, result)

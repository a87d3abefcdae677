"""Tuning a configuration on n-best lists."""

import os
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from featurefn.config import Config, read_config
from featurefn.features.moses import MOSES_FEATURES
from featurefn.features.registry import files_of, is_available, path_options
from featurefn.files import PathLike, as_paths, check_output, write_lines
from featurefn.nbest import ListModel
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Trees, read_trees
from tuning.metrics import Metric, parse_metric
from tuning.mira import Candidates, MiraSettings, TuningResult, mira
from tuning.references import References


@dataclass(frozen=True)
class Tuned:
    weights: dict[str, list[float]]  # by feature name
    result: TuningResult


def moved_paths(config: Config, output: PathLike, kept: Container[str] = ()) -> dict[str, dict[str, str]]:
    """The relative paths of our features' lines, as they must read in a configuration saved at `output`.

    Lines of Moses's own that a list scores (`kept`) stay as they are.
    """
    moved: dict[str, dict[str, str]] = {}
    folder = Path(output).parent.resolve()
    for name, line in config.features.items():
        if (
            line.folder.resolve() == folder
            or not is_available(line.type)
            or (name in kept and line.type in MOSES_FEATURES)
        ):
            continue
        for key in path_options(line):
            if not Path(line.options[key]).is_absolute():
                target = line.folder / line.options[key]
                path = os.path.relpath(target.parent.resolve() / target.name, folder)
                if re.search(r"[\s#]", path):
                    raise line.error(f"a moses.ini cannot hold the path {path!r}; write the output beside this file")
                moved.setdefault(name, {})[key] = path
    return moved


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
    objective, given, settings = parse_metric(metric), read_config(config), settings or MiraSettings()
    check_output(output, [config, *files_of(given), nbest, *as_paths(reference), source])
    references = References.read(reference, reference_format, objective.needs_trees, parser=parser)
    sources = None if source is None else read_trees(source, format)
    model = ListModel(given, nbest, threads, list_format, parser)
    moved = moved_paths(given, output, model.kept)
    model.tuneable(Symbols(), settings.freeze)  # refuses a misspelt name before the list is read
    candidates, names = read_candidates(model, objective, references, sources)
    result = mira(candidates, objective, model.weights(names), settings, model.tuneable(names, settings.freeze))
    weights = model.named(result.weights, names)
    write_lines(output, given.render(weights, moved))
    return Tuned(weights, result)

"""Tuning a configuration on n-best lists."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from featurefn.config import Config, read_config
from featurefn.features.registry import is_available, path_options
from featurefn.files import PathLike, check_output, write_lines
from featurefn.nbest import LinearModel
from featurefn.trees import read_trees
from tuning.evaluation import check_counts
from tuning.metrics import References, parse_metric
from tuning.mira import Candidates, MiraSettings, TuningResult, mira


@dataclass(frozen=True)
class Tuned:
    weights: dict[str, list[float]]  # by feature name
    result: TuningResult


def moved_paths(config: Config, output: PathLike) -> dict[str, dict[str, str]]:
    """The relative paths of our features' lines, as they must read in a configuration saved at `output`."""
    moved: dict[str, dict[str, str]] = {}
    folder = Path(output).parent.resolve()
    for name, line in config.features.items():
        if line.folder.resolve() == folder or not is_available(line.type):
            continue
        for key in path_options(line):
            if not Path(line.options[key]).is_absolute():
                target = line.folder / line.options[key]
                path = os.path.relpath(target.parent.resolve() / target.name, folder)
                if re.search(r"[\s#]", path):
                    raise line.error(f"a moses.ini cannot hold the path {path!r}; write the output beside this file")
                moved.setdefault(name, {})[key] = path
    return moved


def tune(
    config: PathLike,
    nbest: PathLike,
    reference: PathLike,
    output: PathLike,
    *,
    source: PathLike | None = None,
    metric: str = "bleu",
    settings: MiraSettings | None = None,
    format: str | None = None,
    reference_format: str | None = None,
    threads: int | None = None,
) -> Tuned:
    """Tunes the configuration's weights on a list, and writes it with the new ones to `output`."""
    check_output(output, [config, nbest, reference, source])
    objective, given = parse_metric(metric), read_config(config)
    moved = moved_paths(given, output)
    references = References.read(reference, reference_format, objective.needs_trees)
    sources = None if source is None else read_trees(source, format)
    model = LinearModel(given, nbest, threads)
    parts, count = [], 0
    for scored in model.score_lists(sources, {"trees"} if objective.needs_trees else set(), references.text.symbols):
        lists = scored.lists
        count += len(lists.offsets) - 1
        if count <= len(references):
            statistics = objective.statistics(lists.translations, references)
            parts.append(Candidates(lists.offsets, scored.dense, lists.sparse, statistics))
    check_counts(nbest, count, reference, len(references))
    result = mira(Candidates.join(parts), objective, model.weights(lists.names), settings, model.tuneable)
    weights = model.named(result.weights, lists.names)
    write_lines(output, given.render(weights, moved))
    return Tuned(weights, result)

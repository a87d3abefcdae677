"""What every way of tuning starts from, and the configuration that it ends with."""

import os
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from featurefn.features.config import Config, read_config
from featurefn.features.moses import MOSES_FEATURES
from featurefn.features.registry import files_of, is_available, path_options
from featurefn.io.files import PathLike, as_paths
from featurefn.io.output import check_output
from featurefn.metrics import Metric, parse_metric
from tuning.optimisers.mira import MiraSettings


@dataclass(frozen=True)
class Job:
    config: Config
    output: PathLike
    metric: Metric
    settings: MiraSettings

    @classmethod
    def checked(
        cls,
        config: PathLike,
        output: PathLike,
        metric: str | Metric,
        settings: MiraSettings | None,
        reference: PathLike | Sequence[PathLike],
        *inputs: PathLike | None,
    ) -> Self:
        objective, given = parse_metric(metric), read_config(config)
        check_output(output, [config, *files_of(given), *as_paths(reference), *inputs])
        return cls(given, output, objective, settings or MiraSettings())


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

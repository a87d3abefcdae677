"""Writing a configuration again, with other weights or in another folder."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from featurefn.errors import InputError
from featurefn.features.config import LIST_WEIGHT, Config, FeatureLine, Weights, split_weight
from featurefn.features.registry import file_options, is_loadable_in_moses, is_only_in_moses
from featurefn.io.files import PathLike
from featurefn.io.output import is_stream, write_lines

type Paths = Mapping[str, Mapping[str, str]]  # by feature and option


def _can_be_written(path: str) -> bool:
    return not re.search(r"[\s#]", path)


def changed_paths(config: Config, new_path: Callable[[FeatureLine, Path], str | None]) -> Paths:
    """For each relative path of a feature that we may load, what `new_path` gives, unless that is None."""
    paths: dict[str, dict[str, str]] = {}
    for name, line in config.features.items():
        for key in () if is_only_in_moses(line) else file_options(line):
            given = Path(line.options[key])
            if not given.is_absolute() and (path := new_path(line, given)) is not None:
                paths.setdefault(name, {})[key] = path
    return paths


def moved_paths(config: Config, output: PathLike) -> Paths:
    """The paths of models as they must read in a configuration saved at `output`.

    They are absolute where the output's folder is not known, and for Moses, which starts from the working folder. A
    file that is absent may be on another machine, so its path stays.
    """
    folder = Path(output).parent.resolve()
    is_placed = not is_stream(output) and Path(output).resolve().parent == folder

    def new_path(line: FeatureLine, given: Path) -> str | None:
        target = (line.folder / given).parent.resolve() / given.name
        if not target.exists() or (is_placed and line.folder.resolve() == folder):
            return None
        choices = [os.path.relpath(target, folder), str(target)]
        if not is_placed or is_loadable_in_moses(line):
            choices.reverse()
        if (path := next(filter(_can_be_written, choices), None)) is None:
            raise line.error(f"a moses.ini cannot hold the path {choices[0]!r}; write the output beside this file")
        return path

    return changed_paths(config, new_path)


def _spelled(name: str, values: Sequence[float], between: str = "= ") -> str:
    return f"{name}{between}{' '.join(repr(float(value)) for value in values)}"


def _weight_file(weights: Weights, output: PathLike, for_moses: bool) -> str:
    """Writes weights whose names hold #, which starts a comment in a moses.ini. The file is named after its content,
    so it never replaces one that another configuration uses."""
    if is_stream(output):
        raise InputError(f"the weight {next(iter(weights))} needs a weight file beside the output; give -o FILE")
    lines = [_spelled(name, values, " ") for name, values in weights.items()]
    digest = hashlib.blake2b("\n".join(lines).encode(), digest_size=4).hexdigest()
    path = Path(output).with_name(f"{Path(output).name.replace('#', '')}.{digest}.weights")
    write_lines(path, lines)
    return str(path.absolute()) if for_moses or Path(output).is_symlink() else path.name


def _kept_lines(config: Config, paths: Paths, dropped: Collection[str]) -> dict[int, str]:
    """By number. Weights from other sections go under [weight]."""
    texts = {
        number: text
        for number, (section, text) in enumerate(config.lines, 1)
        if section not in ("weight-file", "weight-overwrite") and not text.startswith(LIST_WEIGHT)
    }
    owners = {line.number: name for name, line in config.features.items()}
    owners |= {line.number: content.split()[0] for line, content in config.entries("feature-overwrite")}
    for number, name in owners.items():
        for key, path in paths.get(name, {}).items():
            texts[number] = re.sub(
                rf"(?<!\S){key}=[^\s#]+", f"{key}={path}".replace("\\", r"\\"), texts[number], count=1
            )
        if name in dropped:
            del texts[number]
    return texts


def write_config(
    config: Config,
    output: PathLike,
    weights: Weights,
    paths: Paths,
    *,
    list_weights: Weights | None = None,
    without: Collection[str] | None = None,
) -> None:
    """With these weights and paths changed or added. `list_weights` replace the configuration's. `without` are the
    features to leave out of a copy for Moses."""
    dropped = without or ()
    prefixes = tuple(f"{name}_" for name in dropped)
    given = {name: line.values for name, line in config.weights.items()}
    left = {
        name: values
        for name, values in (given | dict(weights)).items()
        if name not in dropped and (name in config.features or not name.startswith(prefixes))
    }
    texts = _kept_lines(config, paths, dropped)
    for line, content in reversed([*config.entries("weight-add"), *config.entries("weight")]):
        name = split_weight(line, content)[0]
        if (values := left.pop(name, None)) is None:
            del texts[line.number]
        elif name in weights or config.weights[name].number != line.number:
            texts[line.number] = texts[line.number].replace(content, _spelled(name, values), 1)

    added = [_spelled(name, values) for name, values in left.items() if "#" not in name]
    last = max(
        (number for number in texts if config.lines[number - 1][0] == "weight" and texts[number].strip()), default=0
    )
    lines = [line for number, text in texts.items() for line in ([text, *added] if number == last else [text])]
    lines += [] if last else ["", "[weight]", *added]
    if apart := {name: values for name, values in left.items() if "#" in name}:
        lines += "", "[weight-file]", _weight_file(apart, output, without is not None)
    lines += (LIST_WEIGHT + _spelled(name, values) for name, values in (list_weights or config.list_weights).items())
    write_lines(output, lines)

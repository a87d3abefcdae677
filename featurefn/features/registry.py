"""From a configuration's feature line to a feature. Built-in features are found as plug-ins are."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from featurefn.errors import InputError
from featurefn.features.config import BOOLEANS, Config, FeatureLine, parse_boolean
from featurefn.features.moses import MOSES_FEATURES
from featurefn.features.protocol import Feature
from featurefn.io.modelfile import first_bytes, is_model
from featurefn.runtime.plugins import installed, load_plugin

GROUP = "featurefn.features"

_BY_DERIVATION = ("TreeRules", "InsertionPosition")


def available_features() -> dict[str, str]:
    """Each installed feature type, and its `module:Class`."""
    return installed(GROUP)


def is_available(type: str) -> bool:
    return ":" in type or type in available_features()


def is_only_in_moses(line: FeatureLine) -> bool:
    """Whether only a list can give its scores."""
    return line.type in MOSES_FEATURES and not is_available(line.type)


def is_loadable_in_moses(line: FeatureLine) -> bool:
    """Not if its type is ours alone, or its model has our format."""
    path = line.folder / line.options.get("path", "")
    return line.type in MOSES_FEATURES and not (
        is_available(line.type) and path.is_file() and is_model(first_bytes(path))
    )


def feature_class(line: FeatureLine) -> type[Feature]:
    if not is_available(line.type):
        raise line.error(f"unknown feature {line.type!r}; available: {', '.join(sorted(available_features()))}")
    try:
        found = load_plugin(line.type, GROUP)
    except InputError as error:
        raise line.error(str(error)) from None
    if not (isinstance(found, type) and issubclass(found, Feature)):
        raise line.error(f"{line.type} is not a feature; derive it from featurefn.features.Feature")
    return found


def parameters_of(line: FeatureLine) -> dict[str, inspect.Parameter]:
    """By option name. Some of Moses's options have a hyphen where a parameter has an underscore."""
    parameters = inspect.signature(feature_class(line), eval_str=True).parameters
    written = {key.replace("-", "_"): key for key in line.options}
    return {written.get(name, name): parameter for name, parameter in parameters.items()}


def _option_type(parameter: inspect.Parameter) -> type:
    annotated = get_args(parameter.annotation) or (parameter.annotation, type(parameter.default))
    return next((kind for kind in annotated if kind in (Path, bool, int, float, str)), str)


def path_options(line: FeatureLine) -> list[str]:
    """The line's options that name files."""
    return [key for key, p in parameters_of(line).items() if key in line.options and _option_type(p) is Path]


def file_options(line: FeatureLine) -> list[str]:
    """As `path_options`, for any line."""
    with suppress(InputError):  # not ours or not installed, which is no fault if a list holds its scores
        return path_options(line)
    return [key for key in line.options if key.startswith("path")]


def files_of(config: Config) -> list[Path]:
    """The files that a configuration names: models, and weights."""
    models = [line.folder / line.options[key] for line in config.features.values() for key in file_options(line)]
    return models + config.weight_files


def obstacle(line: FeatureLine, config: Config) -> str | None:
    """Why we cannot score finished translations by this line; "" if that goes without saying, and None if we can."""
    try:
        parameters = parameters_of(line)
    except InputError:
        return "" if is_only_in_moses(line) else "it is not installed"
    in_our_decoder = any(other.type == "TreeRules" for other in config.features.values())
    if line.type in _BY_DERIVATION and in_our_decoder and not BOOLEANS.get(line.options.get("rerank", "").lower()):
        return "it depends on the derivation"
    paths = [line.folder / line.options[key] for key in path_options(line)]
    takes_paths = any(_option_type(parameter) is Path for parameter in parameters.values())
    if not all(path.exists() for path in paths) or (line.type in MOSES_FEATURES and takes_paths and not paths):
        return "its model is absent"
    if line.type in MOSES_FEATURES and (line.options.keys() - parameters or line.options.get("factor", "0") != "0"):
        return "only Moses has its options"
    return None


def load_feature(line: FeatureLine, threads: int | None = None) -> Feature:
    """The feature that a line describes. Relative paths start from the configuration's folder."""
    parameters = parameters_of(line)
    arguments: dict[str, Any] = {"threads": threads} if parameters.pop("threads", None) else {}
    for key, text in line.options.items():
        if key not in parameters:
            raise line.error(f"{line.type} has no option {key!r}; it takes: {', '.join(parameters) or 'none'}")
        kind = _option_type(parameters[key])
        try:
            arguments[key] = line.folder / text if kind is Path else (parse_boolean if kind is bool else kind)(text)
        except ValueError:
            raise line.error(f"{key}={text} cannot be read; give a value of type {kind.__name__}") from None
    for key, parameter in parameters.items():
        if key not in arguments and parameter.default is parameter.empty:
            raise line.error(f"{line.type} lacks an option; add {key}=...")
    try:
        return feature_class(line)(**{key.replace("-", "_"): value for key, value in arguments.items()})
    except ValueError as error:
        raise line.error(str(error)) from None

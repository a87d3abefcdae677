"""From a configuration's feature line to a feature. Built-in features are found as plug-ins are."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from featurefn.errors import InputError
from featurefn.features.config import Config, FeatureLine, parse_boolean
from featurefn.features.protocol import Feature
from featurefn.runtime.plugins import installed, load_plugin

GROUP = "featurefn.features"


def available_features() -> dict[str, str]:
    """Each installed feature type, and its `module:Class`."""
    return installed(GROUP)


def is_available(type: str) -> bool:
    return ":" in type or type in available_features()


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


def files_of(config: Config) -> list[Path]:
    """The files that our features' lines name."""
    files = []
    for line in config.features.values():
        with suppress(InputError):  # not ours or not installed, which is no fault if a list holds its scores
            files += [line.folder / line.options[key] for key in path_options(line)]
    return files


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

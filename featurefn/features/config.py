"""Configurations, in the format of moses.ini."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from featurefn.errors import InputError
from featurefn.io.files import PathLike, TextFile

_BOOLEANS = dict.fromkeys(["true", "yes", "y", "1"], True) | dict.fromkeys(["false", "no", "n", "0"], False)


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError(f"{text!r} is neither true nor false")
    return _BOOLEANS[text.lower()]


def is_sparse(name: str) -> bool:
    return "_" in name


@dataclass(frozen=True)
class Line:
    path: str
    number: int

    def error(self, message: str) -> InputError:
        return InputError(message, self.path, self.number)

    @property
    def folder(self) -> Path:
        return Path(self.path).parent


@dataclass(frozen=True)
class FeatureLine(Line):
    type: str
    name: str
    options: dict[str, str]  # without those that Moses gives every feature
    tuneable: tuple[bool, ...]  # one flag for all values, or one for each; empty if the line does not say

    def tuneable_mask(self, width: int) -> list[bool]:
        if len(self.tuneable) not in (0, 1, width):
            raise self.error(f"tuneable-components has {len(self.tuneable)} values; give {width}")
        return list(self.tuneable) if len(self.tuneable) == width else [all(self.tuneable)] * width


@dataclass(frozen=True)
class WeightLine(Line):
    values: tuple[float, ...]


@dataclass
class Config:
    """A moses.ini. Only its features and weights are read; other sections are carried along."""

    path: str
    features: dict[str, FeatureLine] = field(default_factory=dict)
    weights: dict[str, WeightLine] = field(default_factory=dict)
    lines: list[tuple[str, str]] = field(default_factory=list)  # each line's section and text

    def entries(self, section: str) -> Iterator[tuple[Line, str]]:
        """The lines of a section that are neither empty nor comments."""
        for number, (name, text) in enumerate(self.lines, 1):
            if name == section and (content := _content(text)) and not _is_header(content):
                yield Line(self.path, number), content

    def render(self, weights: Mapping[str, Sequence[float]], options: Mapping[str, Mapping[str, str]]) -> list[str]:
        """The file's lines with these weights, and these options of the named features, changed or added."""
        texts = {number: text for number, (section, text) in enumerate(self.lines, 1) if section != "weight-file"}
        for name, changed in options.items():
            number = self.features[name].number
            for key, value in changed.items():
                old = re.escape(f"{key}={self.features[name].options[key]}")
                texts[number] = re.sub(rf"(?<!\S){old}", f"{key}={value}".replace("\\", r"\\"), texts[number], count=1)
        added = []
        for name, values in ({name: line.values for name, line in self.weights.items()} | dict(weights)).items():
            text = f"{name}= {' '.join(repr(float(value)) for value in values)}"
            if name not in self.weights or self.weights[name].path != self.path:
                added.append(text)
            elif name in weights:
                number = self.weights[name].number
                texts[number] = text + re.sub(r"^[^#]*?(?=\s*(#|$))", "", texts[number], count=1)
        last = max(
            (n for n, (section, text) in enumerate(self.lines, 1) if section == "weight" and text.strip()), default=0
        )
        if not last:
            return [*texts.values(), "", "[weight]", *added]
        return [line for number, text in texts.items() for line in ([text, *added] if number == last else [text])]


def _content(text: str) -> str:
    return text.partition("#")[0].strip()


def _is_header(content: str) -> bool:
    return content.startswith("[") and content.endswith("]")


def _feature(line: Line, content: str, unnamed: Counter[str]) -> FeatureLine:
    type, *tokens = content.split()
    options: dict[str, str] = {}
    for token in tokens:
        key, _, value = token.partition("=")
        if not value or key in options:
            raise line.error(f"the option {token!r} is incomplete or repeated; write key=value, with no spaces")
        options[key] = value
    name = options.pop("name", None)
    if name is None:
        stem = type.rpartition(":")[2]
        name = f"{stem}{unnamed[stem]}"
        unnamed[stem] += 1
    flags = options.pop("tuneable-components", options.pop("tuneable", ""))
    try:
        tuneable = tuple(parse_boolean(flag) for flag in flags.split(",") if flag)
    except ValueError as error:
        raise line.error(f"{error}; write tuneable=false or tuneable-components=1,0") from None
    for key in "num-features", "filterable":
        options.pop(key, None)
    return FeatureLine(line.path, line.number, type, name, options, tuneable)


def _weight(line: Line, name: str, texts: Sequence[str]) -> WeightLine:
    try:
        values = tuple(map(float, texts))
    except ValueError:
        values = ()
    if not values or not all(map(math.isfinite, values)) or (is_sparse(name) and len(values) > 1):
        remedy = "a name with _ is sparse and takes one" if is_sparse(name) else "write `Name= 0.5 -1`"
        raise line.error(f"{' '.join(texts)!r} are not finite weights for {name}; {remedy}")
    return WeightLine(line.path, line.number, values)


def read_config(path: Config | PathLike) -> Config:
    if isinstance(path, Config):
        return path
    file = TextFile(path)
    config, section = Config(file.path), ""
    for number, text in file.lines():
        content = _content(text)
        if _is_header(content):
            section = content[1:-1].strip().lower()
        elif content and not section:
            raise InputError("this line is in no section; put [feature] or [weight] above it", path, number)
        config.lines.append((section, text))
    unnamed: Counter[str] = Counter()
    for line, content in config.entries("feature"):
        feature = _feature(line, content, unnamed)
        if config.features.setdefault(feature.name, feature) is not feature:
            raise line.error(f"a second feature is named {feature.name}; give it another name=")
    for line, content in config.entries("weight"):
        # A sparse name can hold = itself, so a first token that ends in one is the whole name.
        match = re.fullmatch(r"(\S+)=\s+(.*)", content) or re.fullmatch(r"([^\s=]+)\s*=\s*(.*)", content)
        if not match:
            raise line.error(f"{content.split()[0]!r} is not followed by =; write `Name= 0.5 -1`")
        if match[1] in config.weights:
            raise line.error(f"{match[1]} has weights on line {config.weights[match[1]].number} too; keep one line")
        config.weights[match[1]] = _weight(line, match[1], match[2].split())
    for line, content in config.entries("weight-file"):
        file = TextFile(line.folder / content)
        for number, text in file.lines():
            if (fields := text.split()) and not text.startswith("#"):
                config.weights.setdefault(fields[0], _weight(Line(file.path, number), fields[0], fields[1:]))
    return config

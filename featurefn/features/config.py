"""Configurations, in the format of moses.ini."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
lazy from difflib import get_close_matches

from featurefn.errors import InputError
from featurefn.features.moses import MOSES_SECTIONS
from featurefn.io.files import PathLike, TextFile

BOOLEANS = dict.fromkeys(["true", "yes", "y", "1"], True) | dict.fromkeys(["false", "no", "n", "0"], False)
WEIGHT_SECTIONS = ("weight-add", "weight", "weight-overwrite")  # each overrules those before it
LIST_WEIGHT = "# list-weight: "  # starts a comment, since Moses refuses a section that it does not know

type Weights = Mapping[str, Sequence[float]]


def parse_boolean(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise ValueError(f"{text!r} is neither true nor false")
    return BOOLEANS[text.lower()]


def is_sparse(name: str) -> bool:
    """Unless a feature's line or several values make it a dense one."""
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

    def is_listed_in_part(self, width: int) -> bool:
        """Whether a list with so many of its values lacks others: Moses leaves out those that are not tuneable."""
        return len(self.tuneable) > width == sum(self.tuneable)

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
    list_weights: Weights = field(default_factory=dict)  # that the tuning list was decoded with
    weight_files: list[Path] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)  # each line's section and text

    def entries(self, section: str) -> Iterator[tuple[Line, str]]:
        """The lines of a section that are neither empty nor comments."""
        for number, (name, text) in enumerate(self.lines, 1):
            if name == section and (content := content_of(text)) and not is_header(content):
                yield Line(self.path, number), content


def content_of(text: str) -> str:
    return text.partition("#")[0].strip()


def is_header(content: str) -> bool:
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
    if not values or not all(map(math.isfinite, values)):
        raise line.error(f"{' '.join(texts)!r} are not finite weights for {name}; write `Name= 0.5 -1`")
    return WeightLine(line.path, line.number, values)


def split_weight(line: Line, content: str) -> tuple[str, list[str]]:
    """A weight line's name and values. A sparse name can hold = itself."""
    match = re.fullmatch(r"(\S+)=\s+(.*)", content) or re.fullmatch(r"([^\s=]+)\s*=\s*(.*)", content)
    if not match:
        remedy = "write `Name= 0.5 -1`, and put a name with # in a [weight-file]"
        raise line.error(f"{content.split()[0]!r} is not followed by =; {remedy}")
    return match[1], match[2].split()


def _read_sections(file: TextFile) -> list[tuple[str, str]]:
    lines = []
    section = ""
    for number, text in file.lines():
        content = content_of(text)
        if is_header(content):
            section = content[1:-1].strip().lower()
            if section not in MOSES_SECTIONS:
                nearest = get_close_matches(section, ["feature", "weight"], 1) or get_close_matches(
                    section, MOSES_SECTIONS
                )
                remedy = f"did you mean [{nearest[0]}]?" if nearest else "remove it"
                raise InputError(f"neither we nor Moses know a section {content}; {remedy}", file.path, number)
        elif content and not section:
            raise InputError("this line is in no section; put [feature] or [weight] above it", file.path, number)
        lines.append((section, text))
    return lines


def _read_features(config: Config) -> None:
    unnamed: Counter[str] = Counter()
    for line, content in chain(config.entries("feature"), config.entries("feature-add")):
        feature = _feature(line, content, unnamed)
        if config.features.setdefault(feature.name, feature) is not feature:
            raise line.error(f"a second feature is named {feature.name}; give it another name=")
    for line, content in config.entries("feature-overwrite"):
        changed = _feature(line, content, Counter())
        if (old := config.features.get(changed.type)) is None:
            raise line.error(f"no feature is named {changed.type}; use: {', '.join(config.features)}")
        tuneable = changed.tuneable or old.tuneable
        config.features[old.name] = replace(old, options=old.options | changed.options, tuneable=tuneable)


def _read_weight_file(config: Config, path: Path) -> None:
    config.weight_files.append(path)
    file = TextFile(path)
    for number, text in file.lines():
        if (fields := text.split()) and not text.startswith("#"):
            config.weights[fields[0]] = _weight(Line(file.path, number), fields[0], fields[1:])


def _overwrite_weights(config: Config, line: Line, content: str) -> None:
    """A line may have several names, and x keeps a weight."""
    for part in re.split(r"\s+(?=\S+=(?:\s|$))", content):
        name, texts = split_weight(line, part)
        old = config.weights[name].values if name in config.weights else ()
        texts = [repr(old[index]) if text == "x" and index < len(old) else text for index, text in enumerate(texts)]
        config.weights[name] = _weight(line, name, texts)


def _read_weights(config: Config) -> None:
    """As in Moses, the last value counts, and a weight file comes first."""
    for line, content in config.entries("weight-file"):
        _read_weight_file(config, line.folder / content)
    for line, content in chain(config.entries("weight-add"), config.entries("weight")):
        name, texts = split_weight(line, content)
        config.weights[name] = _weight(line, name, texts)
    for line, content in config.entries("weight-overwrite"):
        _overwrite_weights(config, line, content)


def _list_weights(config: Config) -> Weights:
    weights = {}
    for number, (_, text) in enumerate(config.lines, 1):
        if text.startswith(LIST_WEIGHT) and (content := text.removeprefix(LIST_WEIGHT).strip()):
            name, texts = split_weight(Line(config.path, number), content)
            weights[name] = _weight(Line(config.path, number), name, texts).values
    return weights


def read_config(path: Config | PathLike) -> Config:
    if isinstance(path, Config):
        return path
    file = TextFile(path)
    config = Config(file.path, lines=_read_sections(file))
    _read_features(config)
    _read_weights(config)
    config.list_weights = _list_weights(config)
    return config

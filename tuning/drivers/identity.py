"""Telling whether an interrupted run is this one."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from featurefn.features.registry import files_of, is_only_in_moses
from featurefn.io.files import PathLike
from featurefn.io.modelfile import content_digest
from featurefn.metrics.references import References
from tuning.drivers.job import Job

_READ_UP_TO = 1 << 30  # bytes; a larger file, such as a phrase table, is known by its size and time


def _ends(path: Path) -> int:
    with path.open("rb") as file:
        start = file.read(1 << 20)
        file.seek(max(path.stat().st_size - (1 << 20), 0))
        return zlib.crc32(file.read(), zlib.crc32(start)) + (file.tell() << 32)


def _changed(settings: Any) -> dict[str, Any]:
    return {key: value for key, value in asdict(settings).items() if value != getattr(type(settings), key)}


def run_key(job: Job, references: References, *settings: object) -> str:
    """Of the configuration, the references' words and the settings. Stored runs hold it, so it must not change. A
    dataclass counts by its fields that are not at their defaults, so that a run resumes in a version that has more."""
    config = job.config
    ours = replace(
        config, weight_files=[], features={n: f for n, f in config.features.items() if not is_only_in_moses(f)}
    )
    models = [_ends(path) for path in files_of(ours) if path.is_file()]
    texts = [list(each.text.tokens()) for each in references.each]
    described = [job.metric.name, job.metric.signature(references), job.settings, *settings]
    whole = json.dumps([config.lines, models, texts, described], default=_changed)
    return hashlib.blake2b(whole.encode(), digest_size=16).hexdigest()


def _digest(path: Path) -> str:
    if path.is_dir():
        return " ".join(_digest(own) for own in sorted(path.iterdir()) if own.is_file())
    if not path.is_file():
        return ""
    status = path.stat()
    return content_digest(path) if status.st_size <= _READ_UP_TO else f"{status.st_size} {status.st_mtime_ns}"


class Identity:
    """A run's `key`, and the content of its `inputs`. Of the files that a command `names`, those that stay as they are
    while it runs count too."""

    def __init__(self, key: str, job: Job, names: Iterable[PathLike] = ()) -> None:
        self.key = key
        parser = job.options.parser
        self._inputs = [[_digest(Path(path)) for path in job.inputs], parser and [parser.name, parser.tokenizer]]
        self._named = {str(name): _digest(Path(name)) for name in names}

    def settings(self) -> dict[str, Any]:
        """To be saved after a round."""
        self._named = {name: digest for name, digest in self._named.items() if _digest(Path(name)) == digest}
        return {"inputs": self._inputs, "named": self._named}

    def matches(self, saved: Mapping[str, Any]) -> bool:
        """A run of format version 1 has only its key."""
        named = saved.get("named", {})
        return bool(saved.get("inputs", self._inputs) == self._inputs and named.items() <= self._named.items())

"""Tuning with any other decoder."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featurefn.errors import InputError
from featurefn.features.config import Config, FeatureLine
from featurefn.features.moses import MOSES_FEATURES
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model
from featurefn.metrics import Metric
from featurefn.metrics.references import References
from featurefn.nbest import ListModel
from featurefn.text import Parser
from featurefn.trees import read_trees
from tuning.drivers.job import Job, moved_paths
from tuning.drivers.lists import read_candidates
from tuning.drivers.rounds import ROUNDS, Callback, Decoding, History, Weights, run_key, run_rounds
from tuning.optimisers.mira import MiraSettings


@dataclass(frozen=True)
class Round:
    """What a decoder is given. It must write the tuning set's n-best list to `nbest`."""

    number: int  # from 1
    weights: Weights
    config: Path  # the configuration with these weights
    moses_config: Path  # the same, without the features that Moses cannot load: we add those to its lists
    nbest: Path


@dataclass(frozen=True)
class Command:
    """A shell command in which {config}, {moses_config}, {nbest} and {number} stand for those of a `Round`.

    If it has no {nbest}, it must print the list.
    """

    template: str

    def __post_init__(self) -> None:
        if not re.search(r"\{(moses_)?config\}", self.template):
            raise InputError("the command never sees the weights; put {config} or {moses_config} in it")

    def __call__(self, round: Round) -> None:
        fields = r"\{(config|moses_config|nbest|number)\}"
        command = re.sub(fields, lambda field: shlex.quote(str(getattr(round, field[1]))), self.template)
        with (
            open(os.devnull if "{nbest}" in self.template else round.nbest, "wb") as out,
            tempfile.TemporaryFile() as log,
        ):
            status = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=out, stderr=log).returncode
            if status:
                log.seek(max(log.tell() - 400, 0))
                said = " ".join(log.read().decode(errors="replace").split())
                raise InputError(f"the decoder ended with status {status}, saying {said!r}; mend it and run this again")


def _is_ours(line: FeatureLine) -> bool:
    path = line.folder / line.options.get("path", "")
    return line.type not in MOSES_FEATURES | {"RDLM"} or (path.is_file() and is_model(first_bytes(path)))


def _for_moses(config: Config, weights: Weights) -> list[str]:
    """Paths stay as they are, since Moses starts from the working folder."""
    ours = {name: line for name, line in config.features.items() if _is_ours(line)}
    dropped = {name for name in weights if name.partition("_")[0] in ours}
    numbers = {line.number for line in ours.values()} | {
        line.number for name, line in config.weights.items() if name in dropped and line.path == config.path
    }
    lines = [(section, "" if number in numbers else text) for number, (section, text) in enumerate(config.lines, 1)]
    kept = {name: line for name, line in config.weights.items() if name not in dropped}
    return replace(config, lines=lines, weights=kept).render({n: w for n, w in weights.items() if n not in dropped}, {})


def tune_external(
    config: PathLike,
    decoder: str | Callable[[Round], object],
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    source: PathLike | None = None,
    metric: str | Metric = "bleu",
    rounds: int = ROUNDS,
    settings: MiraSettings | None = None,
    callback: Callback | None = None,
    parser: Parser | None = None,
    format: str | None = None,
    list_format: str | None = None,
    reference_format: str | None = None,
    threads: int | None = None,
) -> History:
    """As `tune_decoder`, with a `Command` template or a function of a `Round` as the decoder.

    Features that its lists lack are computed and tuned too, as in `tune`.
    """
    job = Job.checked(config, output, metric, settings, reference, source)
    run = Command(decoder) if isinstance(decoder, str) else decoder
    references = References.read(reference, reference_format, job.metric.needs_trees, parser=parser)
    sources = None if source is None else read_trees(source, format)
    moses = [name for name, line in job.config.features.items() if not _is_ours(line)]
    moved = moved_paths(job.config, output, moses)

    def decode(history: History) -> Decoding:
        weights = history.weights[-1]
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("round.ini", "moses.ini", "nbest")]
            texts = (
                job.config.render(weights, moved_paths(job.config, files[0], moses)),
                _for_moses(job.config, weights),
            )
            for file, lines in zip(files, texts, strict=False):
                file.write_text("\n".join([*lines, ""]), "utf-8")
            run(Round(len(history.weights), weights, *files))
            if not files[2].exists():
                raise InputError("the decoder wrote no n-best list; have it write to {nbest}")
            model = ListModel(job.config, files[2], threads, list_format, parser)
            found, names = read_candidates(model, job.metric, references, sources)
        sparse = found.sparse._replace(columns=history.names.add_all(names.strings)[found.sparse.columns])
        return Decoding(replace(found, sparse=sparse), model, ranked=not model.computed)

    name = decoder if isinstance(decoder, str) else getattr(decoder, "__qualname__", "")
    key = run_key(job.config, references, job.metric.name, job.metric.settings, job.settings, name)
    return run_rounds(decode, job, moved, key, rounds, callback)

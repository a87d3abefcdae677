"""Tuning with any other decoder."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from featurefn.errors import InputError
from featurefn.features.config import Config
from featurefn.features.registry import is_loadable_in_moses
from featurefn.features.saving import changed_paths, write_config
from featurefn.io.files import PathLike
from featurefn.io.output import check_output
from featurefn.nbest import ListModel
from tuning.drivers.identity import Identity, run_key
from tuning.drivers.job import Job
from tuning.drivers.lists import read_candidates
from tuning.drivers.rounds import ROUNDS, Callback, Decoding, History, Weights, run_rounds

_GRACE = 2  # seconds for a decoder to tidy up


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

    @property
    def files(self) -> list[str]:
        """Those that its words name."""
        lexer = shlex.shlex(self.template, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # the shell will say what is wrong
            return []
        names = (word.rpartition("=")[2] for word in words)
        return [name for name in names if os.path.isfile(name)]

    def __call__(self, round: Round) -> None:
        fields = r"""(["']?)\{(config|moses_config|nbest|number)\}\1"""
        command = re.sub(fields, lambda field: shlex.quote(str(getattr(round, field[2]))), self.template)
        with (
            open(os.devnull if "{nbest}" in self.template else round.nbest, "wb") as out,
            tempfile.TemporaryFile() as log,
        ):
            if status := _run(command, out, log):
                log.seek(max(log.tell() - 400, 0))
                said = " ".join(log.read().decode(errors="replace").split())
                raise InputError(f"the decoder ended with status {status}, saying {said!r}; mend it and run this again")


def _run(command: str, out: IO[bytes], log: IO[bytes]) -> int:
    """In a process group of its own, so that all that it started can be ended if we are."""
    process = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, stdout=out, stderr=log, process_group=0)
    try:
        return process.wait()
    except BaseException:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE)
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise


def _prepare(config: Config, number: int, weights: Weights, folder: Path) -> Round:
    """Paths for Moses stay as they are, since it starts from the working folder. Ours go through a link, since a
    moses.ini cannot hold a path with a space."""
    round = Round(number, weights, folder / "round.ini", folder / "moses.ini", folder / "nbest")
    (folder / "models").symlink_to(Path(config.path).parent.resolve())
    linked = changed_paths(config, lambda line, path: f"models/{path}" if (line.folder / path).exists() else None)
    write_config(config, round.config, weights, linked)
    ours = [name for name, line in config.features.items() if not is_loadable_in_moses(line)]
    write_config(config, round.moses_config, weights, {}, without=ours)
    return round


def tune_external(
    config: PathLike,
    decoder: str | Callable[[Round], object],
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    rounds: int = ROUNDS,
    callback: Callback | None = None,
    **keywords: Any,
) -> History:
    """As `tune_decoder`, with a `Command` template or a function of a `Round` as the decoder.

    Features that its lists lack are computed and tuned too, as in `tune`.
    """
    job = Job.checked(config, reference, output, keywords)
    run = Command(decoder) if isinstance(decoder, str) else decoder
    named = run.files if isinstance(run, Command) else []
    references = job.read_references()
    options = job.list_options(is_fresh=True)

    def decode(history: History) -> Decoding:
        weights = history.weights[-1]
        with tempfile.TemporaryDirectory() as folder:
            round = _prepare(job.config, len(history.weights), weights, Path(folder))
            run(round)
            if not round.nbest.exists():
                raise InputError("the decoder wrote no n-best list; have it write to {nbest}")
            model = ListModel(replace(job.config, list_weights=weights), round.nbest, options)
            found, names = read_candidates(model, job, references)
        sparse = found.sparse._replace(columns=history.names.add_all(names.strings)[found.sparse.columns])
        return Decoding(replace(found, sparse=sparse), model, ranked=not model.computed)

    check_output(output, named)
    key = run_key(job, references, decoder if isinstance(decoder, str) else getattr(decoder, "__qualname__", ""))
    return run_rounds(decode, job, Identity(key, job, named), rounds, callback)

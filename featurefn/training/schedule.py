"""How a network is trained. Kept apart from the trainer, so that reading these does not import torch."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from featurefn.arrays import Ints
from featurefn.io.files import PathLike
from featurefn.runtime import torchrun

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """AdamW, with a rate that rises briefly and then falls linearly to 0."""

    epochs: float  # the last may be a part of one
    batch_size: int  # at most; small corpora get smaller batches, so that an epoch has enough steps
    learning_rate: float
    weight_decay: float
    patience: int = 3  # stop after this many epochs with no gain on dev


@dataclass(frozen=True)
class Run:
    """Where and how training runs."""

    seed: int = 1
    threads: int | None = None
    device: str = "cpu"
    checkpoints: Path | None = None  # a folder for the state after each epoch, from which a rerun resumes


@contextmanager
def resumable(output: PathLike, run: Run) -> Iterator[Run]:
    """The run with checkpoints beside `output`. They are removed once the block has succeeded."""
    folder = Path(f"{os.fspath(output)}.checkpoints")
    if os.fspath(output) == "-" or (Path(output).exists() and not Path(output).is_file()):
        yield run
        return
    yield replace(run, checkpoints=folder)
    if torchrun.rank():
        return
    for checkpoint in folder.glob("*.checkpoint"):
        checkpoint.unlink()
    with suppress(OSError):  # it holds something that is not ours, or training needed no checkpoint
        folder.rmdir()


class Saveable(Protocol):
    def save(self, path: PathLike) -> None: ...


def train_to_file(train: Callable[[Run], Saveable], output: PathLike, run: Run) -> None:
    """Trains so that an interrupted run resumes, and saves the model."""
    with resumable(output, run) as resumed:
        model = train(resumed)
        if not torchrun.rank():
            model.save(output)


def hold_out(n: int) -> tuple[Ints, Ints]:
    """Of n sentences with no dev set, the indices to train on, and every twentieth (up to 1,000) as dev."""
    every = max(20, n // 1000)
    held = np.arange(n) % every == every - 1
    log.info("no dev set: holding out %d of %d sentences to choose the best epoch", held.sum(), n)
    return np.flatnonzero(~held).astype(np.int32), np.flatnonzero(held).astype(np.int32)

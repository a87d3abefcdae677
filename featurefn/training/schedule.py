"""How a network is trained. Kept apart from the trainer, so that reading these does not import torch."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from featurefn.arrays import Ints
from featurefn.io.files import PathLike
from featurefn.runtime import torchrun
from featurefn.runtime.resuming import resumable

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


class Saveable(Protocol):
    def save(self, path: PathLike) -> None: ...


def train_to_file(train: Callable[[Run], Saveable], output: PathLike, run: Run) -> None:
    """Trains so that an interrupted run resumes, and saves the model."""
    with resumable(output) as checkpoints:
        model = train(replace(run, checkpoints=checkpoints))
        if not torchrun.rank():
            model.save(output)


def hold_out(n: int) -> tuple[Ints, Ints]:
    """Of n sentences with no dev set, the indices to train on, and every twentieth (up to 1,000) as dev."""
    every = max(20, n // 1000)
    held = np.arange(n) % every == every - 1
    log.info("no dev set: holding out %d of %d sentences to choose the best epoch", held.sum(), n)
    return np.flatnonzero(~held).astype(np.int32), np.flatnonzero(held).astype(np.int32)

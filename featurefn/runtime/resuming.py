"""Checkpoints, from which an interrupted run resumes."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import ModelFile, open_model, save_model
from featurefn.io.output import is_stream
from featurefn.runtime import torchrun

log = logging.getLogger(__name__)


@contextmanager
def resumable(output: PathLike) -> Iterator[Path | None]:
    """A folder for checkpoints beside `output`, or None if that is a stream. They are removed once the block has
    succeeded."""
    if is_stream(output):
        yield None
        return
    folder = Path(f"{os.fspath(output)}.checkpoints")
    yield folder
    if torchrun.rank():
        return
    for checkpoint in folder.glob("*.checkpoint"):
        checkpoint.unlink()
    with suppress(OSError):  # it holds something that is not ours, or the run needed no checkpoint
        folder.rmdir()


@dataclass(frozen=True)
class Checkpoint:
    """The state of a run after its latest epoch or round. With no folder, nothing is kept."""

    folder: Path | None  # from `resumable`
    name: str
    kind: str  # of the model file
    key: str  # equal for two runs that would give the same result

    @property
    def _path(self) -> Path | None:
        return self.folder and self.folder / f"{self.name.replace(' ', '-')}.checkpoint"

    def save(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        if self._path and not torchrun.rank():
            self._path.parent.mkdir(exist_ok=True)
            save_model(self._path, self.kind, {"key": self.key, **settings}, arrays)

    def resume(self, restore: Callable[[ModelFile], str], fits: Callable[[Any], bool] | None = None) -> None:
        """Calls `restore` if this run has saved its state. That returns how far the run had come: `epoch 2`. `fits`
        is a further test of the saved settings."""
        if not (self._path and self._path.exists()):
            return
        try:
            with open_model(self._path, self.kind) as file:
                is_this_run = file.settings["key"] == self.key and (fits is None or fits(file.settings))
                reached = restore(file) if is_this_run else None
        except InputError as error:  # its remedy is for a model, of which there is another copy
            raise InputError(f"{str(error).rsplit('; ', 1)[0]}; delete it to start afresh") from None
        if reached:
            log.info("resuming from %s after %s", self._path, reached)
        else:
            log.info("%s is from other data or settings; starting afresh", self._path)

"""The state of training after an epoch, on disk."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch

from featurefn.arrays import Array
from featurefn.io.modelfile import ModelFile, nest, unnest
from featurefn.runtime.resuming import Checkpoint
from featurefn.training.optimiser import Adam


def fingerprint(settings: object, data: Iterable[Array]) -> str:
    """Equal for two runs that would train the same network."""
    digest = hashlib.blake2b(repr(settings).encode(), digest_size=16)
    for array in data:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def to_arrays(tensors: dict[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().to("cpu", copy=True).numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Mapping[str, Array]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


@dataclass
class State:
    module: torch.nn.Module
    optimiser: Adam
    losses: list[float] = field(default_factory=list)  # on dev, one per finished epoch
    best: dict[str, Array] = field(default_factory=dict)  # the parameters after the best epoch

    @property
    def best_epoch(self) -> int:
        """The last of the epochs with the lowest loss, counting from 1."""
        return len(self.losses) - int(np.argmin(self.losses[::-1])) if self.losses else 0

    def save(self, checkpoint: Checkpoint) -> None:
        arrays = nest("module", to_arrays(self.module.state_dict())) | to_arrays(self.optimiser.state_dict())
        if self.best_epoch < len(self.losses):
            arrays |= nest("best", self.best)
        checkpoint.save({"losses": self.losses}, arrays)

    def restore(self, file: ModelFile) -> str:
        parameters = unnest("module", file.arrays)
        moments = {name: array for name, array in file.arrays.items() if name.startswith("optimiser")}
        self.module.load_state_dict(to_tensors(parameters))
        self.optimiser.load_state_dict(to_tensors(moments))
        self.losses = file.settings["losses"]
        self.best = dict(unnest("best", file.arrays) or parameters)
        return f"epoch {len(self.losses)}"

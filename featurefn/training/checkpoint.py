"""The state of training after an epoch, on disk."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from featurefn.arrays import Array
from featurefn.io.modelfile import ModelFile, nest, open_model, unnest

log = logging.getLogger(__name__)


def fingerprint(settings: object, data: Iterable[Array]) -> str:
    """Equal for two runs that would train the same network."""
    digest = hashlib.blake2b(repr(settings).encode(), digest_size=16)
    for array in data:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def to_arrays(tensors: dict[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().to("cpu", copy=True).numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: dict[str, Array]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


@dataclass
class State:
    module: torch.nn.Module
    optimisers: Sequence[torch.optim.Optimizer]
    key: str
    losses: list[float] = field(default_factory=list)  # on dev, one per finished epoch
    best: dict[str, Array] = field(default_factory=dict)  # the parameters after the best epoch

    @property
    def best_epoch(self) -> int:
        """The last of the epochs with the lowest loss, counting from 1."""
        return len(self.losses) - int(np.argmin(self.losses[::-1])) if self.losses else 0

    def save(self, path: Path) -> None:
        arrays = nest("module", to_arrays(self.module.state_dict()))
        if self.best_epoch < len(self.losses):
            arrays |= nest("best", self.best)
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors = {name: torch.as_tensor(value) for name, value in state.items()}
                arrays |= nest(f"optimiser{number}.{index}", to_arrays(tensors))
        path.parent.mkdir(exist_ok=True)
        ModelFile("checkpoint", {"key": self.key, "losses": self.losses}, arrays).save(path)

    def resume(self, path: Path) -> None:
        with open_model(path, "checkpoint") as file:
            if file.settings["key"] != self.key:
                log.info("%s is from other data or settings; starting afresh", path)
                return
            parameters = unnest("module", file.arrays)
            self.module.load_state_dict(to_tensors(parameters))
            self.losses, self.best = file.settings["losses"], unnest("best", file.arrays) or parameters
            for number, optimiser in enumerate(self.optimisers):
                saved = optimiser.state_dict()
                for index in (index for group in saved["param_groups"] for index in group["params"]):
                    if tensors := to_tensors(unnest(f"optimiser{number}.{index}", file.arrays)):
                        saved["state"][index] = tensors | {"step": tensors["step"].item()}
                optimiser.load_state_dict(saved)
        log.info("resuming from %s after epoch %d", path, len(self.losses))

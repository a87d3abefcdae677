"""Adam, through torch's functions. Its optimiser classes import its compiler, which takes a second to start and
complains of leaks when the program ends."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.optim.functional import adamw, sparse_adam

_BETA1 = 0.9
_BETA2 = 0.99
_EPSILON = 1e-8


class Moments(NamedTuple):
    """What Adam remembers of one parameter. Checkpoints store the fields under these names."""

    step: Tensor
    exp_avg: Tensor
    exp_avg_sq: Tensor

    @classmethod
    def zeros(cls, parameter: Tensor) -> Self:
        step = torch.zeros((), dtype=torch.float32, device=parameter.device)
        return cls(step, torch.zeros_like(parameter), torch.zeros_like(parameter))


class _Update(NamedTuple):
    parameter: Tensor
    gradient: Tensor
    moments: Moments


class Adam:
    """AdamW, which decays matrices and not vectors. A parameter with sparse gradients changes only in the rows
    that a batch uses, and does not decay."""

    def __init__(self, module: nn.Module, sparse: Sequence[nn.Parameter], weight_decay: float) -> None:
        dense = [parameter for parameter in module.parameters() if not any(parameter is other for other in sparse)]
        self._matrices = [parameter for parameter in dense if parameter.ndim > 1]
        self._vectors = [parameter for parameter in dense if parameter.ndim == 1]
        self._sparse = list(sparse)
        self._weight_decay = weight_decay
        self._moments = {parameter: Moments.zeros(parameter) for parameter in module.parameters()}

    def _updates(self, parameters: Sequence[nn.Parameter]) -> list[_Update]:
        return [_Update(each, each.grad, self._moments[each]) for each in parameters if each.grad is not None]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Applies the gradients, and clears them."""
        _step_dense(self._updates(self._matrices), learning_rate, self._weight_decay)
        _step_dense(self._updates(self._vectors), learning_rate, 0.0)
        _step_sparse(self._updates(self._sparse), learning_rate)
        for parameter in self._moments:
            parameter.grad = None

    def state_dict(self) -> dict[str, Tensor]:
        """The moments themselves, under their names in a checkpoint."""
        return {
            f"optimiser{group}.{index}.{name}": tensor
            for group, parameters in enumerate([self._matrices + self._vectors, self._sparse])
            for index, parameter in enumerate(parameters)
            for name, tensor in self._moments[parameter]._asdict().items()
        }

    def load_state_dict(self, saved: Mapping[str, Tensor]) -> None:
        """A parameter that has had no gradient yet may be absent."""
        for name, tensor in self.state_dict().items():
            if name in saved:
                tensor.copy_(saved[name].reshape(tensor.shape))


def _step_dense(updates: Sequence[_Update], learning_rate: float, weight_decay: float) -> None:
    adamw(
        [update.parameter for update in updates],
        [update.gradient for update in updates],
        [update.moments.exp_avg for update in updates],
        [update.moments.exp_avg_sq for update in updates],
        [],
        [update.moments.step for update in updates],
        fused=True,
        amsgrad=False,
        beta1=_BETA1,
        beta2=_BETA2,
        lr=learning_rate,
        weight_decay=weight_decay,
        eps=_EPSILON,
        maximize=False,
    )


def _step_sparse(updates: Sequence[_Update], learning_rate: float) -> None:
    for update in updates:
        update.moments.step.add_(1)  # `adamw` counts its steps itself
    sparse_adam(
        [update.parameter for update in updates],
        [update.gradient for update in updates],
        [update.moments.exp_avg for update in updates],
        [update.moments.exp_avg_sq for update in updates],
        [int(update.moments.step) for update in updates],
        beta1=_BETA1,
        beta2=_BETA2,
        lr=learning_rate,
        eps=_EPSILON,
        maximize=False,
    )

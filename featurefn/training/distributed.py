"""Keeping the processes of a `torchrun` in step. Each holds the whole network, and takes a share of each batch."""

import atexit
from datetime import timedelta
from typing import Any

from torch import distributed, nn

from featurefn.runtime import torchrun


def join() -> None:
    if torchrun.size() > 1 and not distributed.is_initialized():
        # Gloo, since it sums sparse gradients. The others may wait long while process 0 extracts rules.
        distributed.init_process_group("gloo", timeout=timedelta(days=2))
        atexit.register(distributed.destroy_process_group)


def gathered(value: Any) -> list[Any]:
    """Each process's value."""
    values = [value] * torchrun.size()
    if torchrun.size() > 1:
        distributed.all_gather_object(values, value)
    return values


def average_gradients(module: nn.Module) -> None:
    if torchrun.size() > 1:
        for parameter in module.parameters():
            if parameter.grad is not None:
                distributed.all_reduce(parameter.grad)
                parameter.grad /= torchrun.size()

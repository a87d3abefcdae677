"""The training loop that all networks share."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from featurefn.errors import InputError
from featurefn.runtime import torchrun
from featurefn.runtime.progress import progress
from featurefn.runtime.resuming import Checkpoint
from featurefn.runtime.threads import thread_count
from featurefn.training import distributed
from featurefn.training.checkpoint import State, to_arrays, to_tensors
from featurefn.training.optimiser import Adam
from featurefn.training.schedule import Run, Schedule

log = logging.getLogger(__name__)

_FEWEST_STEPS = 100  # in an epoch
_SMALLEST_BATCH = 16
_WARM_UP = 100  # steps


class Task(nn.Module, ABC):
    """A network with its data."""

    name: str
    shard_sizes: list[int]  # the number of examples in each part that is in memory at once
    key: str  # see `fingerprint`

    def open_shard(self, shard: int) -> None:
        """Makes it the one that `loss` takes its examples from."""

    def sparse_parameters(self) -> list[nn.Parameter]:
        """Those whose gradients are sparse tensors."""
        return []

    @abstractmethod
    def loss(self, examples: Tensor) -> Tensor:
        """The mean loss of the training examples with these indices."""

    @abstractmethod
    def evaluate(self) -> tuple[float, str]:
        """The loss on dev, and how to report it. With no dev data, a constant: the last epoch is kept."""


@contextmanager
def torch_session(run: Run) -> Iterator[None]:
    """Seeds torch and sets its threads, and puts both back afterwards."""
    distributed.join()
    try:
        if run.device == "cuda" and torchrun.size() > 1:
            torch.cuda.set_device(torchrun.local_rank())
        torch.zeros(1, device=run.device).cpu()
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"torch cannot use the device {run.device!r} ({cause}); try cpu") from None
    threads = torch.get_num_threads()
    device = torch.device(run.device)
    torch.set_num_threads(thread_count(run.threads))
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(run.seed)
            yield
    finally:
        torch.set_num_threads(threads)


def product_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, several times faster; parameters stay float32."""
    if device.type == "cpu":
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def dropout(x: Tensor, rate: float) -> Tensor:
    """Draws a byte per value: torch's own dropout on a CPU costs more than the products around it."""
    cut = round(256 * rate)
    if not cut:
        return x
    draws = torch.empty(x.numel() // 8 + 1, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    kept = draws.view(torch.uint8)[: x.numel()].view(x.shape) >= cut
    return x * (kept.to(x.dtype) * (256 / (256 - cut)))


def _batches(task: Task, size: int, random: np.random.Generator) -> Iterator[Tensor]:
    """This process's share of each batch. A shard is cut into nearly equal batches."""
    for shard in random.permutation(len(task.shard_sizes)):
        task.open_shard(int(shard))
        examples = random.permutation(task.shard_sizes[shard])
        for batch in np.array_split(examples, -(-len(examples) // size)):
            enough = np.resize(batch, max(len(batch), torchrun.size()))
            yield torch.from_numpy(enough[torchrun.rank() :: torchrun.size()])


def _epoch(task: Task, state: State, schedule: Schedule, run: Run) -> None:
    epoch = len(state.losses)
    # Seeded by the epoch, so that a resumed run draws what an unbroken one would.
    random = np.random.default_rng([run.seed, epoch])
    torch.manual_seed(int(random.integers(2**31)) + torchrun.rank())
    size = min(schedule.batch_size * torchrun.size(), max(sum(task.shard_sizes) // _FEWEST_STEPS, _SMALLEST_BATCH))
    each = sum(-(-examples // size) for examples in task.shard_sizes)
    total = math.ceil(schedule.epochs * each)
    label = f"{task.name}, epoch {epoch + 1}/{schedule.epochs:g}"
    steps = range(epoch * each, min((epoch + 1) * each, total))
    task.train()
    for step, examples in zip(progress(steps, label), _batches(task, size, random), strict=False):
        rate = schedule.learning_rate * min((step + 1) / min(_WARM_UP, total / 10), 1 - step / total)
        task.loss(examples).backward()
        distributed.average_gradients(task)
        state.optimiser.step(rate)


def fit(task: Task, schedule: Schedule, run: Run) -> int:
    """Trains, leaves the task with the parameters of its best epoch on dev, and returns that epoch."""
    task.to(run.device)
    state = State(task, Adam(task, task.sparse_parameters(), schedule.weight_decay))
    key = f"{task.key} {replace(schedule, epochs=float(schedule.epochs))} {run.seed}"
    checkpoint = Checkpoint(run.checkpoints, task.name, "checkpoint", key)
    checkpoint.resume(state.restore)
    if len(set(distributed.gathered((key, len(state.losses))))) > 1:
        raise InputError("the processes differ in data or checkpoints; give all the same files and output folder")
    while len(state.losses) < min(schedule.epochs, state.best_epoch + schedule.patience):
        _epoch(task, state, schedule, run)
        task.eval()
        with torch.no_grad():
            loss, report = distributed.gathered(task.evaluate())[0]
        if not math.isfinite(loss):
            raise InputError(f"training the {task.name} diverged; lower the learning rate")
        state.losses.append(loss)
        if state.best_epoch == len(state.losses):
            state.best = to_arrays(task.state_dict())
        if run.checkpoints:
            state.save(checkpoint)
        log.info("%s, epoch %d/%g: %s", task.name, len(state.losses), schedule.epochs, report)
    log.info("%s: keeping epoch %d", task.name, state.best_epoch)
    task.load_state_dict(to_tensors(state.best))
    task.eval()
    return state.best_epoch

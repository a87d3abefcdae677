"""Training a `Predictor`.

In training an entry's embedding is a sum of pieces, and its output row is a projection of that same embedding.
Both are folded into plain rows afterwards, so the saved network is NPLM's.
"""

import featurefn.training.openmp  # noqa: F401

# isort: split
import math
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from featurefn.arrays import Array, Doubles, Ints, take_ragged
from featurefn.network import Predictor
from featurefn.training.checkpoint import fingerprint, to_arrays
from featurefn.training.design import Design, TrainingData
from featurefn.training.loop import Task, dropout, fit, product_type, torch_session
from featurefn.training.schedule import Run, Schedule

SAMPLES = 2048  # outputs in each batch's softmax; with no more outputs than this it is exact
CALIBRATION = 20_000  # events
DENSE_PIECES = 50_000  # a larger table gets sparse updates


def inclusion_probabilities(counts: Array, samples: int) -> Doubles:
    """Each output's chance of being in a batch's softmax: min(1, c * count^0.75), summing to `samples`."""
    if len(counts) <= samples:
        return np.ones(len(counts))
    weights = counts**0.75
    falling = np.sort(weights)[::-1]
    # With the k commonest certain, the others share samples - k. Take the least k that leaves none above 1.
    scales = (samples - np.arange(samples)) / np.cumsum(falling[::-1])[::-1][:samples]
    return np.asarray(np.minimum(1, weights * scales[np.argmax(scales * falling[:samples] <= 1)]))


class RivalMass(torch.autograd.Function):
    """ln sum exp(hidden rows^T + bias) without each event's own column, in few passes over the logits."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, rows: Tensor, bias: Tensor, own: Tensor, dtype: torch.dtype) -> Tensor:
        hidden = hidden.to(dtype)
        rows = rows.to(dtype)
        logits = torch.addmm(bias.to(dtype), hidden, rows.T)
        events = (own >= 0).nonzero()[:, 0]
        logits[events, own[events]] = -1e4
        shares = logits.softmax(1)
        ctx.save_for_backward(hidden, rows, shares)
        return logits.amax(1).float() - shares.amax(1).float().log()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        hidden, rows, shares = ctx.saved_tensors
        scale = gradients[0][:, None]
        both = (shares.T @ torch.cat([hidden * scale, scale], 1).to(shares.dtype)).float()
        return (shares @ rows) * scale, both[:, :-1], both[:, -1], None, None


class PredictorTask(Task):
    def __init__(self, name: str, data: TrainingData, design: Design) -> None:
        super().__init__()
        self.name = name
        self.data = data
        self.design = design
        self.shard_sizes = data.events.sizes
        self.key = fingerprint(design, chain(data.events, [data.dev_events, *data.pieces, data.outputs]))
        counts = 0.1 + np.sum([np.bincount(events[:, -1], minlength=len(data.outputs)) for events in data.events], 0)
        self.open_shard(0)
        self.inclusion = inclusion_probabilities(counts, SAMPLES).astype(np.float32)
        width = max(design.embedding, design.rank)
        self.pieces = nn.Parameter(0.05 * torch.randn(int(data.pieces.ids.max()) + 1, width))
        self.first = nn.Linear((self.events.shape[1] - 1) * design.embedding, design.hidden)
        self.projection = nn.Linear(design.hidden, design.rank, bias=False)
        self.bias = nn.Parameter(torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32))

    def open_shard(self, shard: int) -> None:
        self.events = self.data.events[shard]

    def sparse_parameters(self) -> list[nn.Parameter]:
        return [self.pieces] if len(self.pieces) > DENSE_PIECES else []

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.bias.device)

    def _compose(self, entries: Ints) -> Tensor:
        offsets, elements = take_ragged(self.data.pieces.offsets, entries)
        return nn.functional.embedding_bag(
            self._tensor(self.data.pieces.ids[elements]),
            self.pieces,
            self._tensor(offsets[:-1]),
            mode="sum",
            sparse=bool(self.sparse_parameters()),
        )

    def loss(self, examples: Tensor) -> Tensor:
        design = self.design
        dtype = product_type(self.bias.device)
        events = self.events[examples.numpy()]
        contexts = events[:, :-1]
        targets = events[:, -1]
        sampled = np.flatnonzero(torch.rand(len(self.inclusion)).numpy() < self.inclusion)
        outputs = np.concatenate([targets, sampled])
        entries, places = np.unique(np.concatenate([contexts.ravel(), self.data.outputs[outputs]]), return_inverse=True)
        vectors = self._compose(entries)
        inputs, rows = self._tensor(places).split([contexts.size, len(outputs)])

        x = vectors[:, : design.embedding].index_select(0, inputs).view(len(events), -1).to(dtype)
        with torch.autocast(x.device.type, dtype, enabled=dtype != torch.float32):
            hidden = self.first(dropout(x, design.input_dropout)).relu()
            projected = self.projection(dropout(hidden, design.dropout)).float()
        own_rows, rival_rows = vectors[:, -design.rank :].index_select(0, rows).split([len(events), len(sampled)])
        own_bias, rival_bias = self.bias.index_select(0, self._tensor(outputs)).split([len(events), len(sampled)])
        scores = (projected * own_rows).sum(1) + own_bias

        # Z is the target's own term plus an unbiased estimate of its rivals' from the sample.
        column = np.searchsorted(sampled, targets).clip(max=len(sampled) - 1)
        own_column = self._tensor(np.where(sampled[column] == targets, column, -1))
        rival_bias = rival_bias - self._tensor(np.log(self.inclusion[sampled]))
        rivals = RivalMass.apply(projected, rival_rows, rival_bias, own_column, dtype)
        log_z = torch.logaddexp(scores, rivals)
        loss: Tensor = (log_z - scores + design.self_normalization * log_z**2).mean()
        return loss

    @torch.no_grad()
    def export(self) -> Predictor:
        vectors = self._compose(np.arange(len(self.data.pieces.offsets) - 1, dtype=np.int32))
        tensors = {
            "embeddings": vectors[:, : self.design.embedding].contiguous(),
            "weights1": self.first.weight.T.contiguous(),
            "bias1": self.first.bias,
            "output_weights": vectors[self._tensor(self.data.outputs), -self.design.rank :] @ self.projection.weight,
            "output_bias": self.bias,
        }
        return Predictor(to_arrays(tensors), "rectifier")

    def evaluate(self) -> tuple[float, str]:
        events = self.data.dev_events
        threads = torch.get_num_threads()
        if not len(events):
            return 0.0, "no dev sentences"
        loss = float(-self.export().score(events, True, threads).sum() / self.data.dev_words)
        return loss, f"dev perplexity {math.exp(min(loss, 700)):.3f}"


def calibrated(network: Predictor, contexts: Ints, threads: int | None) -> Predictor:
    """Brings ln Z nearer to 0 and changes no probability.

    A vector subtracted from every output row lowers all scores of a context alike. The one that best predicts
    ln Z from the hidden layer, by ridge regression, removes the offset that training with dropout leaves.
    """
    hidden = np.column_stack([network.hidden(contexts), np.ones(len(contexts))])
    fitted = np.linalg.solve(
        hidden.T @ hidden + np.eye(hidden.shape[1]), hidden.T @ network.log_normalizers(contexts, threads)
    )
    shift = fitted.astype(np.float32)
    weights = network.arrays["output_weights"]
    bias = network.arrays["output_bias"]
    return network.changed(output_weights=weights - shift[:-1], output_bias=bias - shift[-1])


def train_predictor(name: str, data: TrainingData, design: Design, schedule: Schedule, run: Run) -> Predictor:
    with torch_session(run):
        task = PredictorTask(name, data, design)
        fit(task, schedule, run)
        sample = np.random.default_rng(run.seed).permutation(data.events.sizes[0])[:CALIBRATION]
        return calibrated(task.export(), data.events[0][sample, :-1], run.threads)

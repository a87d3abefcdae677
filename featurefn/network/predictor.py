"""The network of the neural language models: some context ids predict one id."""

from collections.abc import Mapping
from functools import partial, reduce
from operator import iadd
from typing import Any, Self

import numpy as np

from cython_ext.network.halves import EventSet
from cython_ext.network.outputs import FLOOR, NetworkMemo, OutputLayer
from featurefn.arrays import Array, Floats, Ints, distinct_rows
from featurefn.io.stored import Arrays
from featurefn.network.layers import Dense, InputLayer, find_kernel
from featurefn.runtime.threads import map_chunks, serial_blas

_READ_AT_ONCE = 1 << 25  # bytes; of a larger table in a file, only the rows in use are read
_CHUNK = 4096  # events per task, with two hidden layers
_SOFTMAX_ROWS = 2048  # of a tile of logits
_SOFTMAX_COLUMNS = 1024
_SPARSE_FROM = 200  # contexts, from which it pays to skip the zeros of a rectified layer


class Predictor:
    """NPLM's network: one embedding table for all slots, one or two hidden layers, a row per output.

    `arrays` holds float32 `embeddings` [inputs, d], `weights1` [slots * d, H], `bias1`, optionally `weights2`
    [H, D] and `bias2`, then `output_weights` [outputs, D] and `output_bias`.
    """

    def __init__(self, arrays: Mapping[str, Array], activation: str, kernel: str | None = None) -> None:
        self._arrays = Arrays(arrays)
        self.activation = activation
        self.kernel = find_kernel(kernel)
        tables = self._arrays.rows
        for table in tables.values():
            if table.nbytes <= _READ_AT_ONCE:
                table.whole()
        first, *self._later = [
            Dense(arrays[f"weights{i}"], arrays[f"bias{i}"], activation, self.kernel)
            for i in ((1, 2) if "weights2" in arrays else (1,))
        ]
        self.slots = len(first.weights) // max(tables["embeddings"].shape[1], 1)
        self.input_layer = InputLayer([tables["embeddings"]] * self.slots, first)
        self._weights = tables["output_weights"]
        self._bias = arrays["output_bias"]
        if (
            self._weights.shape != (len(self._bias), [first, *self._later][-1].width)
            or any(len(layer.weights) != first.width for layer in self._later)
            or any(table.dtype != np.float32 for table in tables.values())
        ):
            raise ValueError("the layers do not fit each other")
        self.output_layer: OutputLayer | None = None
        """If there is one hidden layer, which then need not be stored."""
        if not self._later:
            self.output_layer = OutputLayer(self.kernel, first.padded_bias, activation, self._weights, self._bias)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.arrays, self.activation, self.kernel.name)

    @property
    def arrays(self) -> dict[str, Array]:
        return dict(self._arrays)

    @property
    def n_inputs(self) -> int:
        return len(self._arrays.rows["embeddings"])

    @property
    def n_outputs(self) -> int:
        return len(self._bias)

    def changed(self, **arrays: Array) -> Self:
        return type(self)(self.arrays | arrays, self.activation, self.kernel.name)

    def hidden(self, contexts: Ints) -> Floats:
        """[n, D]: the last hidden layer."""
        return self._padded_hidden(np.ascontiguousarray(contexts))[:, : self._weights.shape[1]]

    def _padded_hidden(self, contexts: Ints) -> Floats:
        hidden = self.input_layer(contexts)
        for layer in self._later:
            hidden = layer(hidden)
        return hidden

    def _outputs(self, events: Ints) -> Floats:
        targets = events[:, -1].copy()
        return self.kernel.outputs(self._padded_hidden(events), self._weights.holding(targets), self._bias, targets)

    def _log_normalizers(self, contexts: Ints) -> Array:
        if self.activation == "rectifier" and len(contexts) >= _SPARSE_FROM:
            return self.kernel.sparse_log_sum_exp(self._padded_hidden(contexts), self._weights.whole(), self._bias)
        hidden = self.hidden(contexts)
        tiles = [slice(i, i + _SOFTMAX_COLUMNS) for i in range(0, self.n_outputs, _SOFTMAX_COLUMNS)]
        parts = [self.kernel.log_sum_exp(hidden @ self._weights.part(tile).T, self._bias[tile]) for tile in tiles]
        return np.asarray(np.logaddexp.reduce(parts, dtype=np.float64))

    def log_normalizers(self, contexts: Ints, threads: int | None = None) -> Array:
        """[n]: ln Z, the log of the sum over all outputs, for contexts [n, slots]."""
        rows, places = distinct_rows(contexts)
        with serial_blas():
            sums = map_chunks(lambda s: self._log_normalizers(rows[s]), len(rows), _SOFTMAX_ROWS, threads)
        return sums[places]

    def score_set(self, events: EventSet, first: int, normalized: bool, threads: int | None) -> Array:
        """The scores of the set's events from number `first` on."""
        if self.output_layer is None:
            rows = events.rows(first)
            scores = map_chunks(lambda chunk: self._outputs(rows[chunk]), len(rows), _CHUNK, threads)
        else:
            plan = events.plan(first)
            follow = partial(self.output_layer.follow, plan)
            scores = self.input_layer.apply(follow, partial(reduce, iadd), plan.keys, threads)
            scores = scores if plan.ranks is None else scores.take(plan.ranks)
        if normalized:
            scores = scores - self.log_normalizers(events.rows(first)[:, :-1], threads)
        return np.asarray(np.maximum(scores, FLOOR))

    def score(self, events: Ints, normalized: bool = True, threads: int | None = None) -> Array:
        """[n]: natural-log scores of events [n, slots + 1], whose last column is predicted."""
        return Memo(self, normalized, threads=threads)(np.ascontiguousarray(events))


class Memo(NetworkMemo):
    """A network that scores each distinct event once, however many calls bring it. For one thread.

    It is fastest if the slots of `together` often have the same content, and so do the others.
    """

    def __init__(
        self, network: Predictor, normalized: bool, together: range | None = None, threads: int | None = 1
    ) -> None:
        half = together or range(network.slots // 2, network.slots)
        events = EventSet(network.slots, half.start, half.stop, network.n_inputs, network.n_outputs)
        super().__init__(events, None if normalized else network.output_layer, network.input_layer.few_rows)
        self.cache = network.input_layer.cache
        self._network = network
        self._normalized = normalized
        self._threads = threads

    def score_from(self, first: int) -> Array:
        scores = self._network.score_set(self.events, first, self._normalized, self._threads)
        self.cache = self._network.input_layer.cache
        return scores

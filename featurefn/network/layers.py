"""Layers. Their outputs are padded with zeros to the width that the kernels work in."""

import os
import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cython_ext import dense
from cython_ext.dense import Kernel
from cython_ext.rows import find_cached
from featurefn.arrays import Floats, Ints, offsets_of
from featurefn.errors import InputError

ACTIVATIONS = dense.ACTIVATIONS
KERNELS = dense.VARIANTS
"""The instruction sets that this processor supports, fastest first."""

CACHE_BYTES = 1 << 28  # of precomputed rows, per input layer; taken from the system only as it fills


def find_kernel(name: str | None = None) -> Kernel:
    """The named kernel, else that of $FEATUREFN_KERNEL, else the fastest."""
    name = name or os.environ.get("FEATUREFN_KERNEL") or KERNELS[0]
    if name not in KERNELS:
        raise InputError(f"this processor has no kernel {name!r}; choose from {', '.join(KERNELS)}")
    return Kernel(name)


def _aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line: a vector load that straddles two lines costs double."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(shape)


def _padded(array: Floats) -> Floats:
    result = _aligned(*array.shape[:-1], -(-array.shape[-1] // dense.PADDING) * dense.PADDING)
    result[..., : array.shape[-1]] = array
    return result


def _sliced(matrix: Floats) -> Floats:
    """[slices, rows, PADDING], as the kernels take a matrix."""
    result = _aligned(-(-matrix.shape[1] // dense.PADDING), len(matrix), dense.PADDING)
    for part, start in zip(result, range(0, matrix.shape[1], dense.PADDING), strict=True):
        part[:, : matrix.shape[1] - start] = matrix[:, start : start + dense.PADDING]
    return result


class Dense:
    """f(x weights + bias), with weights [inputs, width]."""

    def __init__(self, weights: Floats, bias: Floats, activation: str, kernel: Kernel) -> None:
        if weights.shape[1:] != bias.shape or activation not in ACTIVATIONS:
            raise ValueError(f"no {activation} layer has weights {weights.shape} and bias {bias.shape}")
        self.weights, self.bias, self.activation, self.kernel = weights, bias, activation, kernel
        self.sliced_weights, self.padded_bias, self.width = _sliced(weights), _padded(bias), len(bias)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dense, (self.weights, self.bias, self.activation, self.kernel)

    def gather(self, tables: list[Floats], widths: list[int], rows: Ints) -> Floats:
        """With a row of each table, side by side, for x. Only their first `widths` count; row -1 is zeros."""
        return self.kernel.gather_affine(tables, widths, rows, self.sliced_weights, self.padded_bias, self.activation)

    def __call__(self, x: Floats) -> Floats:
        return self.gather([x], [len(self.weights)], np.arange(len(x), dtype=np.int32)[:, None])


class InputLayer:
    """A dense layer over the joined embeddings of some slots, evaluated as a sum of one row per slot.

    The row of a (slot, id) is computed when it is first needed, so memory follows the text, not the vocabulary.
    Vocabularies start with their commonest words. Their rows stay, from the bottom of the cache up; the others go
    from the top down, and are dropped when the two meet. Threads may share the layer.
    """

    def __init__(self, embeddings: Sequence[Floats], layer: Dense) -> None:
        self.embeddings, self.layer = embeddings, layer
        self._inputs = offsets_of([table.shape[1] for table in embeddings])
        self._starts = offsets_of([len(table) for table in embeddings])
        if self._inputs[-1] != len(layer.weights):
            raise ValueError(f"{self._inputs[-1]} embedded values meet {len(layer.weights)} rows of weights")
        keys, slots = int(self._starts[-1]), len(embeddings)
        room = min(keys, max(2 * slots, CACHE_BYTES // layer.padded_bias.nbytes))
        self._common = keys if room == keys else room // (2 * slots)  # ids
        self._table = _aligned(len(layer.sliced_weights), 1 + room, dense.PADDING)
        self._index = np.zeros(keys, np.int32)  # where each key's row starts in a slice; 0 is "none yet"
        self._low, self._high, self._users = 1, 1 + room, 0  # the free rows, and the threads that are reading
        self._lock = threading.Lock()
        self._unused = threading.Condition(self._lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return InputLayer, (self.embeddings, self.layer)

    def _fill(self, slot: int, ids: Ints, start: int) -> None:
        if len(ids):
            vectors = self.embeddings[slot].take(ids, axis=0)
            self.layer.kernel.fill(vectors, self.layer.sliced_weights, self._inputs[slot], self._table, start)
            self._index[ids + self._starts[slot]] = np.arange(start, start + len(ids)) * dense.PADDING

    def _rows(self, ids: Ints) -> Ints | None:
        """The rows of the table that add up to the layer's input; None if they cannot all be in it at once."""
        while True:
            rows, missing = find_cached(ids, len(self.embeddings), self._starts, self._index)
            if missing is None:
                return rows
            if len(missing) > self._table.shape[1] - self._low:
                return None
            if len(missing) > self._high - self._low:
                self._unused.wait_for(lambda: not self._users)
                self._index[self._index >= self._high * dense.PADDING], self._high = 0, self._table.shape[1]
                continue
            missing.sort()
            for slot, (first, end) in enumerate(pairwise(np.searchsorted(missing, self._starts).tolist())):
                if first < end:
                    own = missing[first:end] - self._starts[slot]
                    common = int(np.searchsorted(own, self._common))
                    self._low, self._high = self._low + common, self._high - (len(own) - common)
                    self._fill(slot, own[:common], self._low - common)
                    self._fill(slot, own[common:], self._high)

    def apply(self, use: Callable[[Floats, Ints, Ints], Floats], ids: Ints) -> Floats:
        """`use(sliced table, rows, ids)`, for all `ids` or in parts. Their columns after the slots are ignored."""
        with self._lock:
            rows = self._rows(ids)
            self._users += rows is not None
        if rows is None:
            return np.concatenate([self.apply(use, part) for part in np.array_split(ids, 2)])
        try:
            return use(self._table, rows, ids)
        finally:
            with self._lock:
                self._users -= 1
                self._unused.notify_all()

    def _hidden(self, table: Floats, rows: Ints, _: Ints) -> Floats:
        return self.layer.kernel.sum_rows(table, rows, self.layer.padded_bias, self.layer.activation)

    def __call__(self, ids: Ints) -> Floats:
        return self.apply(self._hidden, ids)

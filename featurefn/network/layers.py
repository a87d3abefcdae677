"""Layers. Their outputs are padded with zeros to the width that the kernels work in."""

import os
import threading
from collections.abc import Sequence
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

CACHE_BYTES = 1 << 29  # of precomputed rows, per input layer; taken from the system only as it fills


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

    The row of a (slot, id) is computed when it is first needed, so memory follows the text, not the
    vocabulary. A full cache is replaced by a new one, never overwritten, so threads may share the layer.
    """

    def __init__(self, embeddings: Sequence[Floats], layer: Dense) -> None:
        self.embeddings, self.layer = embeddings, layer
        self._inputs = offsets_of([table.shape[1] for table in embeddings])
        self._starts = offsets_of([len(table) for table in embeddings])
        if self._inputs[-1] != len(layer.weights):
            raise ValueError(f"{self._inputs[-1]} embedded values meet {len(layer.weights)} rows of weights")
        self._lock = threading.Lock()
        self._clear(0)
        room = self._table.shape[1] - 1
        self.largest_batch = room // len(embeddings) if room < self._starts[-1] else 1 << 20
        """Its rows are sure to fit the cache."""

    def __reduce__(self) -> tuple[Any, ...]:
        return InputLayer, (self.embeddings, self.layer)

    def _clear(self, at_least: int) -> None:
        width = len(self.layer.padded_bias)
        capacity = min(int(self._starts[-1]), max(at_least, CACHE_BYTES // (4 * width)))
        self._table = _aligned(width // dense.PADDING, 1 + capacity, dense.PADDING)
        self._index = np.zeros(self._starts[-1], np.int32)  # each key's row of the table; 0 is "none yet"
        self._used = 1

    def _fill(self, keys: Ints) -> None:
        """Computes the rows of sorted keys."""
        for slot, chosen in enumerate(np.split(keys, np.searchsorted(keys, self._starts[1:-1]))):
            if len(chosen):
                vectors = self.embeddings[slot].take(chosen - self._starts[slot], axis=0)
                self.layer.kernel.fill(vectors, self.layer.sliced_weights, self._inputs[slot], self._table, self._used)
                self._index[chosen] = np.arange(self._used, self._used + len(chosen))
                self._used += len(chosen)

    def rows(self, ids: Ints) -> tuple[Floats, Ints]:
        """A sliced table, and the rows of it that add up to the layer's input. Columns after the slots are ignored."""
        with self._lock:
            while True:
                rows, missing = find_cached(ids, len(self.embeddings), self._starts, self._index)
                if missing is None:
                    return self._table, rows
                if self._used + len(missing) <= self._table.shape[1]:
                    self._fill(np.sort(missing))
                else:
                    self._clear(ids.size)

    def __call__(self, ids: Ints) -> Floats:
        table, rows = self.rows(ids)
        return self.layer.kernel.sum_rows(table, rows, self.layer.padded_bias, self.layer.activation)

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


class Dense:
    """f(x weights + bias), with weights [inputs, width]."""

    def __init__(self, weights: Floats, bias: Floats, activation: str, kernel: Kernel) -> None:
        if weights.shape[1:] != bias.shape or activation not in ACTIVATIONS:
            raise ValueError(f"no {activation} layer has weights {weights.shape} and bias {bias.shape}")
        self.weights, self.bias, self.activation, self.kernel = weights, bias, activation, kernel
        self.padded_weights, self.padded_bias = _padded(weights), _padded(bias)

    @property
    def width(self) -> int:
        return len(self.bias)

    def __call__(self, x: Floats) -> Floats:
        out = np.empty((len(x), len(self.padded_bias)), np.float32)
        inputs = np.ascontiguousarray(x[:, : len(self.weights)])
        self.kernel.affine(inputs, self.padded_weights, self.padded_bias, self.activation, out)
        return out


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

    def __reduce__(self) -> tuple[Any, ...]:
        return InputLayer, (self.embeddings, self.layer)

    def _clear(self, at_least: int) -> None:
        width = len(self.layer.padded_bias)
        capacity = min(int(self._starts[-1]), max(at_least, CACHE_BYTES // (4 * width)))
        self._table = _aligned(1 + capacity, width)
        self._index = np.zeros(self._starts[-1], np.int32)  # each key's row of the table; 0 is "none yet"
        self._used = 1

    def _fill(self, keys: Ints) -> None:
        """Computes the rows of sorted keys."""
        zeros = np.zeros_like(self.layer.padded_bias)
        for slot, chosen in enumerate(np.split(keys, np.searchsorted(keys, self._starts[1:-1]))):
            start, end = self._used, self._used + len(chosen)
            weights = self.layer.padded_weights[self._inputs[slot] : self._inputs[slot + 1]]
            vectors = self.embeddings[slot][chosen - self._starts[slot]]
            self.layer.kernel.affine(vectors, weights, zeros, "identity", self._table[start:end])
            self._index[chosen] = np.arange(start, end)
            self._used = end

    def rows(self, ids: Ints) -> tuple[Floats, Ints]:
        """A table, and for ids [n, slots] the rows of it that add up to the layer's input."""
        with self._lock:
            while True:
                rows, missing = find_cached(ids, self._starts, self._index)
                if not len(missing):
                    return self._table, rows
                keys = np.unique(missing)
                if self._used + len(keys) <= len(self._table):
                    self._fill(keys)
                else:
                    self._clear(ids.size)

    def __call__(self, ids: Ints) -> Floats:
        return self.layer.kernel.sum_rows(*self.rows(ids), self.layer.padded_bias, self.layer.activation)

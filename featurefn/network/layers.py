"""Layers. Their outputs are padded with zeros to the width that the kernels work in."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cython_ext.containers.rows import find_cached, keys_of
from cython_ext.network import dense
from cython_ext.network.dense import Kernel
from featurefn.arrays import Floats, Ints, offsets_of
from featurefn.errors import InputError
from featurefn.io.stored import Rows
from featurefn.runtime.threads import map_ordered

ACTIVATIONS = dense.ACTIVATIONS
KERNELS = dense.VARIANTS
"""The instruction sets that this processor supports, fastest first."""

CACHE_BYTES = 1 << 26  # of precomputed rows, per input layer; taken from the system only as it fills
_FIRST_BYTES = 3 << 20  # of its first cache: NumPy takes larger arrays in huge pages, which cost more than a few trees
_THREADED_FROM = 20_000  # keys

Use = Callable[[Floats, Ints, int], Floats]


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

    The row of a *key*, a slot and an id, is computed when it is first needed, so memory follows the text, not the
    vocabulary. Rows stay in a cache, which is emptied when it is full. A batch that needs many new rows goes past
    the cache: it computes and uses one slice of them at a time, which stays in the processor's. Threads may share
    the layer.
    """

    def __init__(self, embeddings: Sequence[Floats | Rows], layer: Dense) -> None:
        self.embeddings = [Rows.of(table) for table in embeddings]
        self.layer = layer
        self._inputs = offsets_of([table.shape[1] for table in embeddings]).tolist()
        self._starts = offsets_of([len(table) for table in embeddings])
        if self._inputs[-1] != len(layer.weights):
            raise ValueError(f"{self._inputs[-1]} embedded values meet {len(layer.weights)} rows of weights")
        self._lock, self._passed = threading.Lock(), 0  # bytes of rows that have passed the cache by
        self._empty(min(_FIRST_BYTES, CACHE_BYTES))

    def _empty(self, size: int) -> None:
        """Starts a new cache. Threads that are reading the old one keep it."""
        room = min(int(self._starts[-1]), size // self.layer.padded_bias.nbytes)
        self._table = _aligned(len(self.layer.sliced_weights), 1 + room, dense.PADDING)
        self._index = np.zeros(self._starts[-1], np.int32)  # where each key's row starts in a slice; 0 is "none yet"
        self._filled = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return InputLayer, (self.embeddings, self.layer)

    def _fill(self, keys: Ints, weights: Floats, table: Floats, start: int) -> None:
        """Computes the rows of sorted keys."""
        for slot, (first, end) in enumerate(pairwise(keys.searchsorted(self._starts).tolist())):
            if first < end:
                ids = keys[first:end] - self._starts[slot]
                embeddings = self.embeddings[slot].holding(ids)
                self.layer.kernel.fill(embeddings, ids, weights, self._inputs[slot], table, start + first)

    def _cached_rows(self, keys: Ints) -> Ints | None:
        """None if too many are new. Fresh memory costs about as much as the rows in it, so a batch that needs over a
        few also passes by, until such batches would have filled the cache."""
        for _ in range(2):
            rows, missing = find_cached(keys, self._index)
            if missing is None:
                return rows
            size = len(missing) * self.layer.padded_bias.nbytes
            if size > CACHE_BYTES // 2 or _FIRST_BYTES < size < CACHE_BYTES - self._passed:
                self._passed += size
                break
            if self._filled + len(missing) <= self._table.shape[1]:
                missing.sort()
                start, self._filled = self._filled, self._filled + len(missing)
                self._fill(missing, self.layer.sliced_weights, self._table, start)
                self._index[missing] = np.arange(start, self._filled) * dense.PADDING
                return find_cached(keys, self._index)[0]
            self._empty(CACHE_BYTES)
        return None

    def _past_the_cache(self, keys: Ints) -> tuple[Ints, Callable[[int], Floats]]:
        """The rows of the keys, and a function that makes a slice of their table, valid until the thread's next."""
        index = np.zeros(self._starts[-1], np.int32)
        index[keys] = 1
        used, own = np.flatnonzero(index).astype(np.int32), threading.local()
        index[used] = np.arange(len(used)) * dense.PADDING

        def make_slice(number: int) -> Floats:
            if not hasattr(own, "table"):
                own.table = _aligned(1, len(used), dense.PADDING)
            table: Floats = own.table
            self._fill(used, self.layer.sliced_weights[number : number + 1], table, 0)
            return table

        return index[keys], make_slice

    def apply(self, use: Use, join: Callable[[Iterator[Floats]], Floats], keys: Ints, threads: int | None) -> Floats:
        """`use(sliced table, the keys' rows, 0)`; or the `join` of that for each slice, with its first column."""
        with self._lock:
            cached, table = self._cached_rows(keys), self._table
        if cached is not None and (threads == 1 or len(keys) < _THREADED_FROM):
            return use(table, cached, 0)
        rows, get = self._past_the_cache(keys) if cached is None else (cached, lambda j: table[j : j + 1])
        return join(map_ordered(lambda j: use(get(j), rows, j * dense.PADDING), range(len(table)), threads))

    def _hidden(self, table: Floats, rows: Ints, column: int) -> Floats:
        bias = self.layer.padded_bias[column : column + len(table) * dense.PADDING]
        return self.layer.kernel.sum_rows(table, rows.reshape(-1, len(self.embeddings)), bias, self.layer.activation)

    def __call__(self, ids: Ints) -> Floats:
        """The columns of `ids` after the slots are ignored."""
        return self.apply(self._hidden, lambda parts: np.hstack(list(parts)), keys_of(ids, self._starts), 1)

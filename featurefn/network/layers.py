"""Layers. Their outputs are padded with zeros to the width that the kernels work in."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cython_ext.containers.rows import keys_of
from cython_ext.network import dense
from cython_ext.network.dense import Kernel
from cython_ext.network.inputs import RowCache, RowMaker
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
        self.weights = weights
        self.bias = bias
        self.activation = activation
        self.kernel = kernel
        self.sliced_weights = _sliced(weights)
        self.padded_bias = _padded(bias)
        self.width = len(bias)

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
        self._starts = offsets_of([len(table) for table in embeddings])
        if (n_inputs := sum(table.shape[1] for table in embeddings)) != len(layer.weights):
            raise ValueError(f"{n_inputs} embedded values meet {len(layer.weights)} rows of weights")
        self._maker = RowMaker(layer.kernel, self.embeddings, layer.sliced_weights)
        self._passed = 0  # bytes of rows that have passed the cache by
        self.cache = self._new_cache(min(_FIRST_BYTES, CACHE_BYTES))
        """Replaced when it is full. Threads that are reading the old one keep it."""
        self.few_rows = min(_FIRST_BYTES, CACHE_BYTES // 2) // layer.padded_bias.nbytes
        """So many new rows always go into the cache."""

    def __reduce__(self) -> tuple[Any, ...]:
        return InputLayer, (self.embeddings, self.layer)

    def _new_cache(self, size: int) -> RowCache:
        room = min(self._maker.n_keys, size // self.layer.padded_bias.nbytes)
        return RowCache(self._maker, _aligned(len(self.layer.sliced_weights), 1 + room, dense.PADDING))

    def _cached_rows(self, keys: Ints) -> tuple[Floats, Ints | None]:
        """The cache's table, and the keys' rows in it, or None if too many are new.

        Fresh memory costs about as much as the rows in it, so a batch that needs over a few also passes by, until such
        batches would have filled the cache.
        """
        cache = self.cache
        rows, n_missing = cache.find(keys, self.few_rows)
        if rows is not None:
            return cache.table, rows
        size = n_missing * self.layer.padded_bias.nbytes
        if size > CACHE_BYTES // 2 or _FIRST_BYTES < size < CACHE_BYTES - self._passed:
            self._passed += size
            return cache.table, None
        rows, _ = cache.find(keys, n_missing)
        if rows is None:
            cache = self.cache = self._new_cache(CACHE_BYTES)
            rows, _ = cache.find(keys, CACHE_BYTES // 2 // self.layer.padded_bias.nbytes)
        return cache.table, rows

    def _past_the_cache(self, keys: Ints) -> tuple[Ints, Callable[[int], Floats]]:
        """The rows of the keys, and a function that makes a slice of their table, valid until the thread's next."""
        index = np.zeros(self._maker.n_keys, np.int32)
        index[keys] = 1
        used = np.flatnonzero(index).astype(np.int32)
        index[used] = np.arange(len(used)) * dense.PADDING
        own = threading.local()

        def make_slice(number: int) -> Floats:
            if not hasattr(own, "table"):
                own.table = _aligned(1, len(used), dense.PADDING)
            table: Floats = own.table
            self._maker.make_slice(used, number, table)
            return table

        return index[keys], make_slice

    def apply(self, use: Use, join: Callable[[Iterator[Floats]], Floats], keys: Ints, threads: int | None) -> Floats:
        """`use(sliced table, the keys' rows, 0)`; or the `join` of that for each slice, with its first column."""
        table, cached = self._cached_rows(keys)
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

"""Threads. Work is cut into chunks of a fixed size, so results do not depend on the number of threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from featurefn.arrays import Array


def thread_count(threads: int | None) -> int:
    """`threads`, or the cores that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_chunks(function: Callable[[slice], Array], n: int, size: int, threads: int | None) -> Array:
    """The joined results of `function` over slices of range(n)."""
    if n <= size:
        return function(slice(0, n))
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        return np.concatenate(list(pool.map(function, [slice(i, i + size) for i in range(0, n, size)])))
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Holds BLAS to one thread, for products that run inside our own threads."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit

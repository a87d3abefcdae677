"""Threads. Results do not depend on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from featurefn.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, or the cores that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_chunks(function: Callable[[slice], Array], n: int, size: int, threads: int | None) -> Array:
    """The joined results of `function` over slices of range(n)."""
    if n <= size:
        return function(slice(0, n))
    chunks = [slice(i, i + size) for i in range(0, n, size)]
    return np.concatenate(list(map_ordered(function, chunks, threads)))


def map_ordered(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None) -> Iterator[Result]:
    """`map` on threads. Only a few results wait at a time, and an interruption drops the work not yet begun."""
    if thread_count(threads) == 1:
        yield from map(function, items)
        return
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 8 * thread_count(threads):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Holds BLAS to one thread, for products that run inside our own threads."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit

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

from featurefn import team
from featurefn.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, or the cores that this process may use."""
    if threads is not None:
        return threads
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(cores // team.local_size(), 1)


def map_chunks(function: Callable[[slice], Array], n: int, size: int, threads: int | None) -> Array:
    """The joined results of `function` over slices of range(n)."""
    if n <= size:
        return function(slice(0, n))
    chunks = [slice(i, i + size) for i in range(0, n, size)]
    return np.concatenate(list(map_ordered(function, chunks, threads)))


def map_ordered(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None, ahead: int = 8
) -> Iterator[Result]:
    """`map` on threads. Only `ahead` results a thread wait at a time; an interruption drops work not yet begun."""
    if thread_count(threads) == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        yield from in_order((pool.submit(function, item) for item in items), ahead * thread_count(threads))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """The results of futures that are made as they are asked for, up to `ahead` early."""
    waiting: deque[Future[Result]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Holds BLAS to one thread, for products that run inside our own threads."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit

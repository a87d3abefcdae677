"""Threads. Results do not depend on how many there are."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from featurefn.arrays import Array
from featurefn.runtime import torchrun

_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")  # of the map that this thread works for


def thread_count(threads: int | None) -> int:
    """`threads`, or the cores that this process may use."""
    if threads is not None:
        return threads
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(cores // torchrun.local_size(), 1)


def map_chunks(function: Callable[[slice], Array], n: int, size: int, threads: int | None) -> Array:
    """The joined results of `function` over slices of range(n)."""
    if n <= size:
        return function(slice(0, n))
    chunks = [slice(i, i + size) for i in range(0, n, size)]
    return np.concatenate(list(map_ordered(function, chunks, threads)))


def map_ordered[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None, ahead: int = 8
) -> Iterator[Result]:
    """`map` on threads. Only `ahead` results a thread wait at a time; an interruption drops work not yet begun."""
    if (n := thread_count(threads)) == 1:
        return map(function, items)
    return _map_on_threads(function, items, n, ahead * n)


def _map_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Iterator[Result]:
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_cancelled.set, initargs=(cancelled,))
    try:
        yield from in_order((pool.submit(function, item) for item in items), ahead)
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def check_cancelled() -> None:
    """Ends long work on a thread of `map_ordered` once nobody waits for it, since Ctrl-C reaches only the main one."""
    cancelled = _cancelled.get(None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def in_order[Result](futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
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

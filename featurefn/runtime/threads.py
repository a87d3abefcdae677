"""Threads and forked processes. Results do not depend on how many there are."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.runtime import torchrun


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
    return _map_in(ThreadPoolExecutor(n), function, items, ahead * n)


def _map_in[Item, Result](
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    try:
        yield from in_order((pool.submit(function, item) for item in items), ahead)
        pool.shutdown()  # so that none of its threads is left at the next fork
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


_inherited: Callable[[Any], Any]  # in a forked process


def _start_forked(function: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    global _inherited
    _inherited = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    threading.Thread(target=end_with_parent, daemon=True).start()


def _call_inherited(item: Any) -> Any:
    return _inherited(item)


def map_forked[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], processes: int | None
) -> Iterator[Result]:
    """`map_ordered` for work that holds Python's lock. Items and results are pickled; the function is inherited.
    Only Linux forks safely, so other systems use threads."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if (n := min(thread_count(processes), len(items))) <= 1 or sys.platform != "linux":
        yield from map_ordered(function, items, processes)
        return
    try:
        pool = ProcessPoolExecutor(n, get_context("fork"), _start_forked, (function,))
        yield from _map_in(pool, _call_inherited, items, 8 * n)
    except BrokenExecutor:
        raise InputError("a worker process was killed, probably for memory; lower --threads") from None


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

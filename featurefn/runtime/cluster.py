"""Sharing work out over Dask."""

import logging
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Protocol

from featurefn.errors import InputError
from featurefn.runtime.extras import require
from featurefn.runtime.threads import in_order

_LOCAL = {
    "threads_per_worker": 1,
    "memory_limit": 0,
    "silence_logs": logging.CRITICAL,
    "security": True,  # or any user of this machine could have the workers run code
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


class Mapper(Protocol):
    """As `map`."""

    def __call__[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], /
    ) -> Iterator[Result]: ...


@contextmanager
def dask_map(cluster: str) -> Iterator[Mapper]:
    """`cluster` is a scheduler's address, or a number of worker processes to start here. Dask gives the tasks of a
    worker that dies to the others."""
    dask = require("distributed", "dask")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = dask.Client(n_workers=max(int(cluster), 1), **_LOCAL) if cluster.isdecimal() else dask.Client(cluster)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask cluster at {cluster} ({error}); give its address, or a number") from None

    def mapper[Item, Result](function: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        ahead = 4 * max(sum(client.nthreads().values()), 2)
        return in_order((client.submit(function, item, pure=False) for item in items), ahead)

    with client:
        try:
            yield mapper
        except dask.KilledWorker:
            raise InputError("one task ended several workers in a row; give them more memory") from None


@dataclass(frozen=True)
class Loaded[Result]:
    """Stands for `load()`, which a worker calls once for all its tasks. Workers must see the same files."""

    load: Callable[[], Result] = field(compare=False)
    key: uuid.UUID = field(default_factory=uuid.uuid4)

    @cached_property
    def value(self) -> Result:
        return self.load()

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.load, self.key)


@lru_cache(1)
def _latest(loaded: Loaded[Any]) -> Loaded[Any]:
    """The worker's earlier copy of an equal one, which has its value."""
    return loaded


def _received(load: Callable[[], Any], key: uuid.UUID) -> Loaded[Any]:
    return _latest(Loaded(load, key))

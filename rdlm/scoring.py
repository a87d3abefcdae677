"""Scoring a file of trees."""

import os
from collections.abc import Iterator
from functools import partial

from featurefn.arrays import Doubles
from featurefn.io.files import PathLike
from featurefn.runtime.threads import map_ordered, thread_count
from featurefn.trees import Trees, stream_trees
from featurefn.trees.coverage import schemes_checked
from rdlm.model import RDLM
lazy from featurefn.runtime.cluster import Loaded, dask_map

_TASK = 4000  # trees, for a Dask worker
_BATCH = 400_000  # words and trees, at the least: the more, the more events and rows they share


def _joined(blocks: Iterator[Trees]) -> Iterator[Trees]:
    held: list[Trees] = []
    for block in blocks:
        held.append(block)
        if sum(len(trees.words) + len(trees) for trees in held) >= _BATCH:
            yield Trees.join(held)
            held = []
    if held:
        yield Trees.join(held)


def _score(model: Loaded[RDLM], normalized: bool, threads: int | None, trees: Trees) -> Doubles:
    return model.value.score(trees, normalized=normalized, threads=threads)


def score_file(
    model: PathLike,
    trees: PathLike,
    *,
    normalized: bool = True,
    format: str | None = None,
    threads: int | None = None,
    dask: str | None = None,
) -> Iterator[Doubles]:
    """Each tree's word score and label score, in batches. `dask` is as for `featurefn.runtime.cluster.dask_map`."""
    loaded = Loaded(partial(RDLM.load, os.path.abspath(model) if dask else model))
    own = loaded.value

    def batches() -> Iterator[Trees]:
        for number, batch in enumerate(_joined(stream_trees(trees, format))):
            if not number:
                with schemes_checked(any_scheme=True):  # Moses scores any tree
                    own.review(batch, str(model))
            yield from batch.split(_TASK) if dask else [batch]

    if dask:
        with dask_map(dask) as mapper:
            yield from mapper(partial(_score, loaded, normalized, 1), batches())
    elif normalized:
        yield from map(partial(_score, loaded, True, threads), batches())
    else:  # half of the work on a batch is serial, so several are under way at once
        yield from map_ordered(partial(_score, loaded, False, min(thread_count(threads), 2)), batches(), threads, 1)

"""Translating a file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from featurefn.decoder.output import best_tree, nbest_lines
from featurefn.decoder.search import Decoder
from featurefn.features.registry import files_of
from featurefn.io.files import PathLike
from featurefn.io.output import check_output, write_aside
from featurefn.runtime.cluster import Loaded, dask_map
from featurefn.runtime.progress import progress
from featurefn.trees import Trees, stream_trees
from featurefn.trees.writers import Writer

_TASK = 20  # sentences


@dataclass(frozen=True)
class _Job:
    decoder: Loaded[Decoder]
    writer: Writer
    n: int  # 0 for no list

    def lines(self, first: int, trees: Trees, threads: int | None) -> Iterator[list[list[str]]]:
        """For each sentence, the lines of its translation and those of its list."""
        decoder = self.decoder.value
        for number, decoded in enumerate(decoder.decode(trees, self.n or 1, threads), first):
            best = list(self.writer(best_tree(decoded)))
            yield [best, list(nbest_lines(number, decoded, decoder.model)) if self.n else []]

    def __call__(self, task: tuple[int, Trees]) -> list[list[list[str]]]:
        return list(self.lines(*task, threads=1))


def decode_file(
    config: PathLike,
    trees: PathLike,
    output: PathLike = "-",
    *,
    n_best_list: tuple[PathLike, int] | None = None,
    writer: Writer | None = None,
    search: dict[str, Any] | None = None,
    format: str | None = None,
    threads: int | None = None,
    dask: str | None = None,
    any_scheme: bool = False,
) -> None:
    """Writes each tree's translation, and its N best to the file of `n_best_list`. If both go to stdout, only the
    list does. `search` overrides the system's `SearchSettings`; `dask` is as for `dask_map`."""
    lists, n = n_best_list or (None, 0)
    load = partial(Decoder, os.path.abspath(config) if dask else config, **search or {})
    job = _Job(Loaded(load), writer or Writer("text"), n)
    decoder = job.decoder.value
    inputs = [config, *files_of(decoder.model.config), trees]
    check_output(output, inputs)
    if lists:
        check_output(lists, [*inputs, output])

    def tasks() -> Iterator[tuple[int, Trees]]:
        first = 0
        for batch in stream_trees(trees, format, for_insertion=True):
            if not first:
                decoder.review(batch, any_scheme)
            for part in batch.split(_TASK) if dask else [batch]:
                yield first, part
                first += len(part)

    with ExitStack() as stack:
        paths = None if lists == output else output, lists
        files = [stack.enter_context(write_aside(path)) if path else None for path in paths]
        done = stack.enter_context(dask_map(dask))(job, tasks()) if dask else (job.lines(*t, threads) for t in tasks())
        for sentence in progress(chain.from_iterable(done), "decoding"):
            for file, lines in zip(files, sentence, strict=True):
                if file:
                    file.write("".join(f"{line}\n" for line in lines).encode())

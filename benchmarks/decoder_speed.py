"""Times `featurefn decode` on one thread: start-up, a test set, and sentences by length."""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
from common import FEATUREFN, markdown, run
from threadpoolctl import threadpool_limits

from featurefn.decoder import Decoder
from featurefn.io.output import write_lines
from featurefn.trees import Trees, read_trees, to_brackets


def chained(trees, words):
    """One tree of at least that many words: sentences in a row, each root a dependent of the first."""
    trees = trees.take(range(np.searchsorted(trees.offsets, words)))
    heads = np.where(trees.heads < 0, -1, trees.heads + trees.offsets[trees.owners]).astype(np.int32)
    first, *others = np.flatnonzero(heads < 0)
    heads[others] = first
    columns = {name: getattr(trees, name) for name in ("words", "tags", "labels")}
    return Trees.from_heads(trees.symbols, trees.offsets[[0, -1]], heads, **columns)


@click.command(help=__doc__)
@click.argument("config")
@click.argument("test")
@click.argument("long", metavar="LONGER_SENTENCES")
def main(config, test, long):
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        trees = read_trees(test)
        write_lines(Path(folder, "one"), to_brackets(trees.take([0])))
        jobs = {"one sentence": Path(folder, "one"), f"{len(trees):,} sentences": test}
        costs = {name: run([*FEATUREFN, "decode", "-f", config, path, "--threads", 1]) for name, path in jobs.items()}
    rows = [[name, f"{cost.cpu:.2f}", f"{cost.wall:.2f}", f"{cost.megabytes:.0f}"] for name, cost in costs.items()]
    print(markdown(["Command", "CPU s", "Wall s", "MB"], rows))

    decoder, trees = Decoder(config), read_trees(long)
    groups = [trees.take(np.flatnonzero(abs(trees.lengths - words) <= 2)[:40]) for words in (10, 20, 30, 40)]
    rows = []
    for group in *groups, chained(trees, 200), chained(trees, 800):
        start = time.process_time()
        list(decoder.decode(group, threads=1))
        taken = 1000 * (time.process_time() - start)
        rows.append(
            [f"{group.lengths.mean():.0f}", len(group), f"{taken / len(group):.0f}", f"{taken / len(group.words):.1f}"]
        )
    print(markdown(["Words", "Sentences", "ms a sentence", "ms a word"], rows))


if __name__ == "__main__":
    main()

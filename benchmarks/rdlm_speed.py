"""Times `featurefn rdlm score` beside Moses, on one thread, with the same model and trees.

Each figure is the least CPU time of several runs. Scoring times are less that of a one-tree file.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from common import FEATUREFN, markdown, moses_scores, run

import rdlm
from featurefn.files import write_lines
from featurefn.nbest import stream_nbest
from featurefn.network import KERNELS
from featurefn.trees import read_trees, to_brackets


@click.command(help=__doc__)
@click.option("--moses", required=True, help="A Moses binary built with NPLM.")
@click.option("--model", required=True, help="An RDLM. Moses gets its export.")
@click.option("--trees", multiple=True, help="Trees to score without the softmax.")
@click.option("--nbest", multiple=True, help="A list whose trees to score without the softmax.")
@click.option("--exact", multiple=True, help="Trees to score with the softmax.")
@click.option("--runs", default=3)
def main(moses, model, trees, nbest, exact, runs):
    jobs = [(path, list(to_brackets(read_trees(path))), False) for path in trees]
    for path in nbest:
        lines = [line for lists in stream_nbest(path, {"trees"}) for line in to_brackets(lists.translations.trees)]
        jobs.append((path, lines, False))
    jobs += [(path, list(to_brackets(read_trees(path))), True) for path in exact]
    with tempfile.TemporaryDirectory() as folder:
        config = rdlm.export_moses(rdlm.RDLM.load(model), Path(folder, "head"), Path(folder, "label"))

        def measure(lines, normalized):
            path = Path(folder, "trees")
            write_lines(path, lines)
            command = [*FEATUREFN, "rdlm", "score", model, path, "--threads", 1, *["--unnormalized"] * (not normalized)]
            pairs = [(moses_scores(moses, config, path, normalized), run(command)) for _ in range(runs)]
            (_, expected), ours = pairs[0]
            difference = np.abs(np.loadtxt(ours.output.splitlines(), ndmin=2) - expected).max()
            costs = zip(*((theirs, ours) for (theirs, _), ours in pairs), strict=True)
            return *(min(side, key=lambda cost: cost.cpu) for side in costs), difference

        def row(name, theirs, ours, difference, less=(0, 0)):
            seconds = theirs.cpu - less[0], ours.cpu - less[1]
            times = [f"{seconds[0]:.2f}", f"{seconds[1]:.2f}", f"{seconds[0] / seconds[1]:.1f}x"]
            return [name, *times, f"{theirs.megabytes:.0f}", f"{ours.megabytes:.0f}", f"{difference:.4f}"]

        start = measure(jobs[0][1][:1], False)
        rows = [row("start, load and score one tree", *start)]
        for path, lines, normalized in jobs:
            name = f"{'exact' if normalized else 'unnormalised'}, {len(lines):,} trees of {Path(path).name}"
            rows.append(row(name, *measure(lines, normalized), less=(start[0].cpu, start[1].cpu)))
    print(f"kernel: {KERNELS[0]}\n")
    print(
        markdown(
            ["Work", "Moses, s", "featurefn, s", "Ratio", "Moses, MB", "featurefn, MB", "Largest difference"], rows
        )
    )


if __name__ == "__main__":
    main()

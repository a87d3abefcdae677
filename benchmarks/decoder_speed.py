"""Times the decoder: against an older version, on two threads, by sentence length, and as the pop limit varies.

Times on two threads are wall times, and need an idle machine. BLEU is that of the tokens, `bleu/none`.
"""

import json
import shlex
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from common import FEATUREFN, markdown, run
from threadpoolctl import threadpool_limits
lazy from matplotlib.figure import Figure

from featurefn.decoder import Decoder
from featurefn.io.output import write_lines
from featurefn.trees import Trees, read_trees

POP_LIMITS = 6, 12, 25, 50, 100, 200
MODES = "best", "all"
LENGTHS = 10, 20, 200, 800
ENOUGH = 0.1  # BLEU below a setting's highest


class System(NamedTuple):
    config: Path
    source: Path
    reference: Path

    @property
    def name(self):
        return self.config.resolve().parent.name


class Point(NamedTuple):
    pop_limit: int
    milliseconds: float  # CPU time a sentence
    bleu: float


def bleu_of(system, output):
    command = [*FEATUREFN, "-q", "evaluate", "--reference", system.reference, output, "--metrics", "bleu/none"]
    (row,) = json.loads(run([*command, "--json"]).output)
    return next(value for key, value in row.items() if key.startswith("bleu"))


def chained(trees, words):
    """One tree of at least that many words: sentences in a row, each root a dependent of the first."""
    trees = trees.take(range(np.searchsorted(trees.offsets, words)))
    heads = np.where(trees.heads < 0, -1, trees.heads + trees.offsets[trees.owners]).astype(np.int32)
    first, *others = np.flatnonzero(heads < 0)
    heads[others] = first
    columns = {name: getattr(trees, name) for name in ("words", "tags", "labels")}
    return Trees.from_heads(trees.symbols, trees.offsets[[0, -1]], heads, **columns)


def timed(decoder, trees, threads=1, clock=time.process_time):
    """Seconds, and the translations."""
    start = clock()
    decoded = list(decoder.decode(trees, threads=threads))
    seconds = clock() - start
    return seconds, [" ".join(next(one.translations.text.tokens())) for one in decoded]


def command_rows(system, older, runs, folder):
    """The commands take turns, and each has its least time, start-up included."""
    commands = {"one": (FEATUREFN, 1), "two": (FEATUREFN, 2)} | ({"older": (shlex.split(older), 1)} if older else {})
    costs = {name: [] for name in commands}
    for _ in range(runs):
        for name, (program, threads) in commands.items():
            arguments = "decode", "-f", system.config, system.source, "--threads", threads, "-o", folder / name
            costs[name].append(run([*program, *arguments]))
    cpu = {name: min(cost.cpu for cost in own) for name, own in costs.items()}
    wall = {name: min(cost.wall for cost in own) for name, own in costs.items()}
    lines = {name: (folder / name).read_text().splitlines() for name in commands}
    if lines["one"] != lines["two"]:
        raise click.ClickException("two threads translate differently from one")
    rows = {"sentences": f"{len(lines['one']):,}", "one thread, CPU s": f"{cpu['one']:.1f}"}
    rows["... peak MB"] = f"{costs['one'][0].megabytes:.0f}"
    if older:
        same = np.mean([ours == theirs for ours, theirs in zip(lines["one"], lines["older"], strict=True)])
        rows["older version, CPU s"] = f"{cpu['older']:.1f}"
        rows["... its peak MB"] = f"{costs['older'][0].megabytes:.0f}"
        rows["speed against it"] = f"{cpu['older'] / cpu['one']:.2f}x"
        rows["the same translations"] = f"{same:.1%}"
        rows["its BLEU"] = f"{bleu_of(system, folder / 'older'):.2f}"
    rows["BLEU"] = f"{bleu_of(system, folder / 'one'):.2f}"
    rows["two threads against one, the command"] = f"{wall['one'] / wall['two']:.2f}x"
    return rows


def python_rows(system, runs):
    """With a decoder that has translated the sentences once."""
    decoder = Decoder(system.config)
    trees = read_trees(system.source)
    timed(decoder, trees, 2)
    walls = np.min([[timed(decoder, trees, n, time.perf_counter)[0] for n in (1, 2)] for _ in range(runs)], axis=0)
    rows = {"two threads against one, from Python": f"{walls[0] / walls[1]:.2f}x"}
    per_word = {}
    for words in LENGTHS:
        nearest = np.argsort(abs(trees.lengths - words), kind="stable")[:40]
        group = chained(trees, words) if words > 100 else trees.take(nearest)
        per_word[words] = 1000 * min(timed(decoder, group)[0] for _ in range(runs)) / len(group.words)
        rows[f"ms a word, near {words} words (mean length)"] = f"{per_word[words]:.2f} ({group.lengths.mean():.0f})"
    rows["time per word, 800 words against 20"] = f"{per_word[800] / per_word[20]:.2f}x"
    return rows


def speed_table(systems, older, runs, folder):
    columns = [command_rows(system, older, runs, folder) | python_rows(system, runs) for system in systems]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return markdown(["Decoding", *(system.name for system in systems)], rows)


def curve(system, mode, folder):
    """The pop limits share one decoder, whose first pass reads the rules and is not timed."""
    decoder = Decoder(system.config, insertion=mode, beam=POP_LIMITS[0])
    trees = read_trees(system.source)
    timed(decoder, trees)
    points = []
    for pop_limit in POP_LIMITS:
        decoder.settings = replace(decoder.settings, beam=pop_limit)
        seconds, lines = timed(decoder, trees)
        write_lines(folder / "translations", lines)
        points.append(Point(pop_limit, 1000 * seconds / len(trees), bleu_of(system, folder / "translations")))
    return points


def pop_limit_table(curves):
    """The last column has each setting's least pop limit that comes near its highest BLEU."""
    rows = []
    for name, by_mode in curves.items():
        times = []
        for mode, points in by_mode.items():
            highest = max(point.bleu for point in points)
            enough = next(point for point in points if point.bleu >= highest - ENOUGH)
            texts = [f"{point.bleu:.2f}, {point.milliseconds:.1f}" for point in (*points, enough)]
            rows.append([f"{name}, `{mode}`", *texts[:-1], f"{texts[-1]} (at {enough.pop_limit})"])
            times.append([point.milliseconds for point in (*points, enough)])
        rows.append([f"{name}, time of `best` over `all`", *(f"{share:.0%}" for share in np.divide(*times))])
    return markdown(["BLEU, ms a sentence by pop limit", *POP_LIMITS, f"Within {ENOUGH} of its highest"], rows)


def draw(curves, path):
    figure = Figure(figsize=(5 * len(curves), 3.8), layout="constrained")
    for axes, (name, by_mode) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        for mode, points in by_mode.items():
            _, times, scores = zip(*points, strict=True)
            axes.plot(times, scores, marker="o", label=f"--insertion {mode}")
            for point in points:
                axes.annotate(point.pop_limit, point[1:], xytext=(4, -11), textcoords="offset points", fontsize=8)
        axes.set(title=f"{name}, by pop limit", xlabel="CPU ms a sentence", ylabel="BLEU", xlim=(0, None))
        axes.legend(loc="lower right")
    figure.savefig(path)


@click.command(help=__doc__)
@click.option(
    "--system",
    "systems",
    type=click.Path(exists=True, path_type=Path),
    nargs=3,
    multiple=True,
    required=True,
    metavar="INI SRC REF",
    help="A system and its test set; repeatable.",
)
@click.option("--older", metavar="COMMAND", help="The `featurefn` command of the version to compare with.")
@click.option("--runs", default=3, help="Each time of the first table is the least of so many.")
@click.option("--table", "tables", type=click.Choice(["speed", "pop-limits"]), multiple=True, help="Default: both.")
@click.option("--plot", metavar="FILE", help="Draw BLEU against time as the pop limit varies; needs matplotlib.")
def main(systems, older, runs, tables, plot):
    threadpool_limits(1)
    systems = [System(*files) for files in systems]
    with tempfile.TemporaryDirectory() as folder:
        if not tables or "speed" in tables:
            print(speed_table(systems, older, runs, Path(folder)), flush=True)
        if not tables or "pop-limits" in tables or plot:
            curves = {system.name: {mode: curve(system, mode, Path(folder)) for mode in MODES} for system in systems}
            print(pop_limit_table(curves), flush=True)
            if plot:
                draw(curves, plot)


if __name__ == "__main__":
    main()

"""A picture of a tuning run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.output import write_aside
from featurefn.runtime.extras import require

SUFFIXES = (".png", ".svg", ".pdf")
MOST_WEIGHTS = 40


def check_plot(path: PathLike) -> None:
    require("matplotlib", "plot")
    if Path(path).suffix not in SUFFIXES:
        raise InputError(f"names no kind of picture; end it in {', '.join(SUFFIXES)}", path)


def plot_tuning(
    path: PathLike, step: str, metric: str, curve: Sequence[float], weights: Mapping[str, Sequence[float]]
) -> None:
    """The score at each step, from 0 for the given weights, and the largest of the final weights."""
    bars = {
        f"{name}[{index}]" if len(values) > 1 else name: value
        for name, values in weights.items()
        for index, value in enumerate(values)
    }
    largest = set(sorted(bars, key=lambda name: -abs(bars[name]))[:MOST_WEIGHTS])
    names = [name for name in bars if name in largest]
    with require("matplotlib", "plot").rc_context({"text.parse_math": False}):
        size = 10, max(3.5, 0.22 * len(names))
        figure = require("matplotlib.figure", "plot").Figure(figsize=size, layout="constrained")
        left, right = figure.subplots(1, 2)
        left.plot(curve, marker=".")
        left.set(xlabel=step, ylabel=metric, title="Score on the tuning set")
        left.locator_params(axis="x", integer=True)
        right.barh(names, [bars[name] for name in names])
        right.set(title="Weights", ylim=(len(names), -1))
        with write_aside(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:])

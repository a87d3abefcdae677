"""Networks given as data, so that the trainer and the kernels follow one definition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cython_ext.network.runs import sum_sources
from featurefn.arrays import Array, Floats, Ints, offsets_of
from featurefn.network.layers import Dense, InputLayer, find_kernel


class Layer(NamedTuple):
    """f(W [a row of each source] + b). A source is a table or an earlier layer; row -1 of a layer is zeros.

    With `runs`, its rows are laid out in runs for later layers, and it is also the sources `NAME.left` and
    `NAME.right`: each member summed with those before it in its run, and with those after it.
    """

    sources: tuple[str, ...]
    width: int
    activation: str = "rectifier"
    dropout: float = 0  # of its output, in training
    runs: bool = False


@dataclass(frozen=True)
class Graph:
    """The score of a row of the last layer is its product with the vector `output`."""

    tables: Mapping[str, int]  # the width of each learned table
    layers: Mapping[str, Layer]
    constants: Mapping[str, Floats] = field(default_factory=dict)  # tables that are not learned
    table_dropout: float = 0

    def width(self, source: str) -> int:
        if layer := self.layers.get(source.partition(".")[0]):
            return layer.width
        return self.tables[source] if source in self.tables else self.constants[source].shape[1]


class Feed(NamedTuple):
    rows: dict[str, Ints]  # for each layer, [n, sources]
    scored: Ints  # the row of the last layer for each score
    members: Ints | None = None  # the rows that make up the runs, in the layer that has them
    runs: Ints | None = None  # offsets: cut the members


class _RunLayer:
    """A layer with sources that are laid out in runs; see `cython_ext.network.runs`."""

    def __init__(self, graph: Graph, sources: tuple[str, ...], dense: Dense) -> None:
        self._dense = dense
        self._names = [source.partition(".")[0] for source in sources]
        self._readings = [_reading(graph, source) for source in sources]
        cuts = offsets_of([graph.width(source) for source in sources])
        no_bias = np.zeros_like(dense.bias)
        self._parts = [Dense(dense.weights[a:b], no_bias, "identity", dense.kernel) for a, b in pairwise(cuts)]

    def __call__(self, values: Mapping[str, Floats], rows: Ints, feed: Feed) -> Floats:
        assert feed.members is not None and feed.runs is not None
        dense = self._dense
        products = [part(values[name]) for name, part in zip(self._names, self._parts, strict=True)]
        return sum_sources(
            dense.kernel, products, self._readings, rows, feed.members, feed.runs, dense.padded_bias, dense.activation
        )


def _reading(graph: Graph, source: str) -> str:
    """One of `cython_ext.network.runs.READINGS`."""
    name, _, side = source.partition(".")
    return (side or "member") if name in graph.layers and graph.layers[name].runs else "row"


class GraphNetwork:
    """`arrays` holds `tables.NAME`, `LAYER.weights` [inputs, width], `LAYER.bias` and `output`."""

    def __init__(self, graph: Graph, arrays: Mapping[str, Array], kernel: str | None = None) -> None:
        self._kernel = find_kernel(kernel)
        self._output = arrays["output"]
        self._tables = {**graph.constants, **{name: arrays[f"tables.{name}"] for name in graph.tables}}
        self._steps: list[tuple[str, Layer, list[int], Dense | InputLayer | _RunLayer]] = []
        for name, layer in graph.layers.items():
            step: Dense | InputLayer | _RunLayer
            step = Dense(arrays[f"{name}.weights"], arrays[f"{name}.bias"], layer.activation, self._kernel)
            if all(source in self._tables for source in layer.sources):
                step = InputLayer([self._tables[source] for source in layer.sources], step)
            elif any(_reading(graph, source) != "row" for source in layer.sources):
                step = _RunLayer(graph, layer.sources, step)
            self._steps.append((name, layer, [graph.width(source) for source in layer.sources], step))

    def __call__(self, feed: Feed) -> Array:
        values = self._tables.copy()
        for name, layer, widths, step in self._steps:
            if isinstance(step, InputLayer):
                out = step(feed.rows[name])
            elif isinstance(step, _RunLayer):
                out = step(values, feed.rows[name], feed)
            else:
                out = step.gather([values[source] for source in layer.sources], widths, feed.rows[name])
            values[name] = out
        return self._kernel.products(out, self._output).take(feed.scored)

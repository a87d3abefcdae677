"""Networks given as data, so that the trainer and the kernels follow one definition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cython_ext.dense import running_sums
from featurefn.arrays import Array, Floats, Ints
from featurefn.network.layers import Dense, InputLayer, find_kernel


class Layer(NamedTuple):
    """f(W [a row of each source] + b). A source is a table or an earlier layer; row -1 of a layer is zeros.

    With `runs`, its rows come in runs, and it is also the sources `NAME.left` and `NAME.right`: each row summed
    with those before it in its run, and with those after it.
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
    runs: Ints | None = None  # offsets: cut the rows of the layer that has runs


class GraphNetwork:
    """`arrays` holds `tables.NAME`, `LAYER.weights` [inputs, width], `LAYER.bias` and `output`."""

    def __init__(self, graph: Graph, arrays: Mapping[str, Array], kernel: str | None = None) -> None:
        self._graph, self._kernel, self._output = graph, find_kernel(kernel), arrays["output"]
        self._tables = {**graph.constants, **{name: arrays[f"tables.{name}"] for name in graph.tables}}
        self._dense, self._inputs = {}, {}
        for name, layer in graph.layers.items():
            dense = Dense(arrays[f"{name}.weights"], arrays[f"{name}.bias"], layer.activation, self._kernel)
            self._dense[name] = dense
            if all(source in self._tables for source in layer.sources):
                self._inputs[name] = InputLayer([self._tables[source] for source in layer.sources], dense)

    def __call__(self, feed: Feed) -> Array:
        values = dict(self._tables)
        for name, layer in self._graph.layers.items():
            rows, dense = feed.rows[name], self._dense[name]
            if name in self._inputs:
                out = self._inputs[name](rows)
            else:
                tables = [values[source] for source in layer.sources]
                out = self._kernel.gather_affine(
                    tables, rows, dense.padded_weights, dense.padded_bias, dense.activation
                )
            values[name] = out = out if out.shape[1] == dense.width else out[:, : dense.width].copy()
            if layer.runs and feed.runs is not None:
                values[f"{name}.left"], values[f"{name}.right"] = running_sums(out, feed.runs)
        return self._kernel.products(out, self._output)

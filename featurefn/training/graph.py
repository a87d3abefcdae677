"""A `Graph` in torch."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from featurefn.arrays import Array, Ints, owners
from featurefn.network.graph import Feed, Graph
from featurefn.training.checkpoint import to_arrays
from featurefn.training.loop import dropout

_ACTIVATIONS = {"rectifier": torch.relu, "tanh": torch.tanh}


class GraphModule(nn.Module):
    def __init__(self, graph: Graph, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.graph = graph
        self.tables = nn.ParameterDict({n: 0.1 * torch.randn(sizes[n], width) for n, width in graph.tables.items()})
        self.layers = nn.ModuleDict(
            {n: nn.Linear(sum(map(graph.width, layer.sources)), layer.width) for n, layer in graph.layers.items()}
        )
        self.output = nn.Linear([*graph.layers.values()][-1].width, 1, bias=False)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.output.weight.device)

    def _gather(self, values: Mapping[str, Tensor], sources: tuple[str, ...], rows: Ints) -> Tensor:
        """The sources' rows side by side. One lookup per source, since each costs a whole gradient."""
        vectors: dict[int, Tensor] = {}
        for name in dict.fromkeys(sources):
            table = values[name]
            columns = [column for column, source in enumerate(sources) if source == name]
            chosen = self._tensor(rows[:, columns].ravel().astype(np.int64) % len(table))
            found = table.index_select(0, chosen).view(len(rows), len(columns), table.shape[1])
            vectors |= dict(zip(columns, found.unbind(1), strict=True))
        return torch.cat([vectors[column] for column in range(len(sources))], 1)

    def _in_runs(self, rows: Tensor, feed: Feed) -> dict[str, Tensor]:
        assert feed.members is not None and feed.runs is not None
        x = rows.index_select(0, self._tensor(feed.members))
        runs = feed.runs
        sums = nn.functional.pad(x.cumsum(0), (0, 0, 1, 0))
        starts, ends = (sums.index_select(0, self._tensor(cuts[owners(runs)]).long()) for cuts in (runs, runs[1:]))
        return {"": x, ".left": sums[1:] - starts, ".right": ends - sums[:-1]}

    def forward(self, feed: Feed) -> Tensor:
        values = {name: self._tensor(table) for name, table in self.graph.constants.items()} | dict(self.tables)
        for name, layer in self.graph.layers.items():
            x = self._gather(values, layer.sources, feed.rows[name])
            if not self.graph.layers.keys() & layer.sources:
                x = dropout(x, self.graph.table_dropout * self.training)
            out = dropout(_ACTIVATIONS[layer.activation](self.layers[name](x)), layer.dropout * self.training)
            made = self._in_runs(out, feed) if layer.runs else {"": out}
            values |= {name + suffix: nn.functional.pad(value, (0, 0, 0, 1)) for suffix, value in made.items()}
        scores: Tensor = self.output(out)[:, 0].index_select(0, self._tensor(feed.scored))
        return scores

    def arrays(self) -> dict[str, Array]:
        """As `GraphNetwork` takes them."""
        tensors = {f"tables.{name}": table for name, table in self.tables.items()} | {"output": self.output.weight[0]}
        for name, layer in self.layers.items():
            assert isinstance(layer, nn.Linear)
            tensors |= {f"{name}.weights": layer.weight.T.contiguous(), f"{name}.bias": layer.bias}
        return to_arrays(tensors)

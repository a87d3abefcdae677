"""The insertion network in torch."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from featurefn.insertion.examples import Examples
from featurefn.insertion.inputs import DISTANCES, SOURCE_SLOTS, TARGET_SLOTS, WIDTHS, encode
from featurefn.insertion.model import InsertionModel
from featurefn.schedule import Run, Schedule
from featurefn.symbols import Vocabulary
from featurefn.training.checkpoint import fingerprint, to_arrays
from featurefn.training.loop import Task, dropout, fit, torch_session

HIDDEN = 100
DROPOUT = 0.5


class InsertionTask(Task):
    name = "insertion model"

    def __init__(
        self, architecture: str, vocabularies: Mapping[str, Vocabulary], examples: Examples, dev: Examples
    ) -> None:
        super().__init__()
        self.architecture, self.vocabularies, self.dev = architecture, vocabularies, dev
        data = [*encode(examples, vocabularies), examples.offsets, examples.answers]
        self.n_examples = len(examples)
        self.key = fingerprint(architecture, [*data, *encode(dev, vocabularies), dev.answers])
        self.source_ids, self.target_ids, self.offsets, self.answers, self.distances = (
            nn.Buffer(torch.from_numpy(array), persistent=False) for array in (*data, DISTANCES)
        )
        self.tables = nn.ParameterDict(
            {name: 0.1 * torch.randn(len(vocabularies[name]), width) for name, width in WIDTHS.items()}
        )
        widths = WIDTHS | {"distance": 1}
        self.source = nn.Linear(sum(widths[name] for name in SOURCE_SLOTS), HIDDEN)
        self.target = nn.Linear(sum(widths[name] for name in TARGET_SLOTS), HIDDEN)
        self.joint = nn.Linear(2 * HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1, bias=False)

    def _layer(self, layer: nn.Linear, x: Tensor) -> Tensor:
        return dropout(layer(x).tanh(), DROPOUT * self.training)

    def _embed(self, ids: Tensor, slots: Sequence[str]) -> Tensor:
        """The slots' embeddings side by side. One lookup per table, since each costs a whole gradient."""
        vectors: dict[int, Tensor] = {}
        for name in dict.fromkeys(slots):
            columns = [slot for slot, table in enumerate(slots) if table == name]
            found = nn.functional.embedding(ids[:, columns], self.tables.get(name, self.distances))
            vectors |= dict(zip(columns, found.unbind(1), strict=True))
        return torch.cat([vectors[slot] for slot in range(len(slots))], 1)

    def loss(self, examples: Tensor) -> Tensor:
        starts = self.offsets[examples]
        counts = self.offsets[examples + 1] - starts
        present = torch.arange(int(counts.max()), device=counts.device) < counts[:, None]
        example, position = present.nonzero().T
        source = self._layer(self.source, self._embed(self.source_ids[examples], SOURCE_SLOTS))
        target = self._layer(self.target, self._embed(self.target_ids[starts[example] + position], TARGET_SLOTS))
        scores = self.output(self._layer(self.joint, torch.cat([source.index_select(0, example), target], 1)))
        logits = scores.new_full(present.shape, -torch.inf).masked_scatter(present, scores)
        return nn.functional.cross_entropy(logits, (self.answers[examples] - starts).long())

    def export(self, **settings: int) -> InsertionModel:
        tensors = {f"tables.{name}": table for name, table in self.tables.items()} | {"output": self.output.weight}
        for name, layer in ("source", self.source), ("target", self.target), ("joint", self.joint):
            tensors |= {f"{name}.weights": layer.weight.T.contiguous(), f"{name}.bias": layer.bias}
        return InsertionModel(self.vocabularies, to_arrays(tensors), {"architecture": self.architecture, **settings})

    def evaluate(self) -> tuple[float, str]:
        if not len(self.dev):
            return 0.0, "no dev examples"
        result = self.export().evaluate(self.dev, torch.get_num_threads())
        return result["loss"], f"dev loss {result['loss']:.4f}, accuracy {result['accuracy']:.2%}"


def train_network(
    architecture: str,
    vocabularies: Mapping[str, Vocabulary],
    examples: Examples,
    dev: Examples,
    schedule: Schedule,
    run: Run,
) -> InsertionModel:
    with torch_session(run):
        task = InsertionTask(architecture, vocabularies, examples, dev)
        epoch = fit(task, schedule, run)
        return task.export(epoch=epoch)

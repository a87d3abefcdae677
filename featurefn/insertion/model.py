"""The insertion network, evaluated by the compiled kernels."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from cython_ext.rows import distinct
from featurefn.arrays import Array, Doubles, owners
from featurefn.errors import InputError
from featurefn.files import PathLike
from featurefn.insertion.examples import Examples, extract_examples
from featurefn.insertion.inputs import DISTANCES, SOURCE_SLOTS, TARGET_SLOTS, encode
from featurefn.modelfile import ModelFile, nest, open_model, pack_strings, unnest, unpack_strings
from featurefn.network import Dense, InputLayer, find_kernel
from featurefn.parallel import map_chunks
from featurefn.symbols import Vocabulary
from featurefn.trees import ParallelTrees

_CHUNK = 2048  # positions per task


class InsertionModel:
    """score = w . tanh(W [cs; ct]), where cs is a tanh layer over the source slots and ct over the target's.

    `arrays` holds `tables.NAME` for each vocabulary, `LAYER.weights` [inputs, width] and `LAYER.bias` for the
    layers `source`, `target` and `joint`, and `output` [1, width].
    """

    kind = "insertion"

    def __init__(
        self,
        vocabularies: Mapping[str, Vocabulary],
        arrays: Mapping[str, Array],
        settings: Mapping[str, Any],
        kernel: str | None = None,
    ) -> None:
        self.vocabularies, self.arrays, self.settings = dict(vocabularies), dict(arrays), dict(settings)
        self._kernel, tables = find_kernel(kernel), unnest("tables", arrays) | {"distance": DISTANCES}
        source, target, self._joint = (
            Dense(arrays[f"{name}.weights"], arrays[f"{name}.bias"], "tanh", self._kernel)
            for name in ("source", "target", "joint")
        )
        self._source = InputLayer([tables[name] for name in SOURCE_SLOTS], source)
        self._target = InputLayer([tables[name] for name in TARGET_SLOTS], target)

    def save(self, path: PathLike) -> None:
        names = {name: pack_strings(vocabulary.strings) for name, vocabulary in self.vocabularies.items()}
        ModelFile(self.kind, self.settings, nest("network", self.arrays) | nest("names", names)).save(path)

    @classmethod
    def load(cls, path: PathLike, kernel: str | None = None) -> Self:
        """The saved model. `kernel` is one of `featurefn.network.KERNELS`; by default the fastest."""
        with open_model(path, cls.kind) as file:
            names = {name: Vocabulary(unpack_strings(array)) for name, array in unnest("names", file.arrays).items()}
            return cls(names, unnest("network", file.arrays), file.settings, kernel)

    def log_probabilities(self, examples: Examples, threads: int | None = None) -> Doubles:
        """[positions]: ln P(position), over the positions of its example."""
        inputs, example = encode(examples, self.vocabularies), owners(examples.offsets)
        sources, source_of = distinct(inputs.source)
        contexts = self._source(inputs.source[sources])[:, : self._source.layer.width]
        rows = np.column_stack([source_of.take(example), inputs.target])
        first, inverse = distinct(rows)

        def score(chunk: slice) -> Array:
            chosen = rows.take(first[chunk], axis=0)
            hidden = self._joint(np.hstack([contexts.take(chosen[:, 0], axis=0), self._target(chosen[:, 1:])]))
            only = np.zeros(len(chosen), np.int32)
            return self._kernel.outputs(hidden, self.arrays["output"], np.zeros(1, np.float32), only)

        scores: Doubles = map_chunks(score, len(first), _CHUNK, threads).take(inverse).astype(np.float64)
        scores -= np.maximum.reduceat(scores, examples.offsets[:-1]).take(example)
        scores -= np.log(np.add.reduceat(np.exp(scores), examples.offsets[:-1])).take(example)
        return scores

    def evaluate(self, pairs: ParallelTrees | Examples, threads: int | None = None) -> dict[str, float]:
        """`examples`, `candidates` (positions per example), `loss` (nats per example), `accuracy`, `top2`."""
        examples = pairs if isinstance(pairs, Examples) else extract_examples(pairs.source, pairs.target, pairs.links)
        if not len(examples):
            raise InputError("no source arc is aligned to a target arc; check the links, and which side is the source")
        scores, example = self.log_probabilities(examples, threads), owners(examples.offsets)
        answer = examples.answers[example]
        ahead = (scores > scores[answer]) | ((scores == scores[answer]) & (np.arange(len(scores)) < answer))
        ranks = np.bincount(example, ahead)
        return {
            "examples": len(examples),
            "candidates": len(scores) / len(examples),
            "loss": float(-scores[examples.answers].mean()),
            "accuracy": float((ranks < 1).mean()),
            "top2": float((ranks < 2).mean()),
        }

"""An insertion model, evaluated by the compiled kernels."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

import numpy as np

from cython_ext.network.runs import log_softmax
from featurefn.arrays import Array, Doubles
from featurefn.insertion import paper, subtrees
from featurefn.insertion.batching import tasks
from featurefn.insertion.examples import Examples
from featurefn.insertion.linking import guess_links
from featurefn.insertion.words import vocabulary_of
from featurefn.io.files import PathLike
from featurefn.io.modelfile import ModelFile, nest, open_model, pack_strings, unnest, unpack_strings
from featurefn.network.graph import Feed, Graph, GraphNetwork
from featurefn.runtime.threads import map_ordered
from featurefn.symbols import Vocabulary
from featurefn.trees import Links, Sentences, Trees
from featurefn.trees.coverage import check_scheme, review_words


class Architecture(Protocol):
    GRAPH: Graph
    SIZES: dict[str, int]  # of its tables that have no vocabulary

    def encode(self, examples: Examples, vocabularies: Mapping[str, Vocabulary]) -> Feed:
        """It scores each position."""


ARCHITECTURES: dict[str, Architecture] = {"subtrees": subtrees, "paper": paper}


class InsertionModel:
    """`settings` name its `architecture`. `arrays` has those of its `network`, and its `lexicon`."""

    kind = "insertion"
    path: PathLike | None = None  # of its model file, for messages

    def __init__(
        self,
        vocabularies: Mapping[str, Vocabulary],
        arrays: Mapping[str, Array],
        settings: Mapping[str, Any],
        kernel: str | None = None,
    ) -> None:
        self.vocabularies = dict(vocabularies)
        self.arrays = dict(arrays)
        self.settings = dict(settings)
        architecture = ARCHITECTURES[settings["architecture"]]
        self._encode = architecture.encode
        self.network = GraphNetwork(architecture.GRAPH, unnest("network", arrays), kernel)

    def save(self, path: PathLike) -> None:
        names = {name: pack_strings(vocabulary.strings) for name, vocabulary in self.vocabularies.items()}
        ModelFile(self.kind, self.settings, self.arrays | nest("names", names)).save(path)

    @classmethod
    def load(cls, path: PathLike, kernel: str | None = None) -> Self:
        """The saved model. `kernel` is one of `featurefn.network.KERNELS`; by default the fastest."""
        with open_model(path, cls.kind) as file:
            names = {name: vocabulary_of(name, unpack_strings(a)) for name, a in unnest("names", file.arrays).items()}
            lexicon = unnest("lexicon", file.arrays)
            if lexicon and not np.isfinite(lexicon["strengths"].reshape(lexicon["keys"].shape)).all():
                raise ValueError("its lexicon is not all numbers")
            model = cls(names, file.arrays, file.settings, kernel)
            model.path = path
            return model

    def review(self, source: Trees, target: Trees, name: str) -> None:
        """Warns if the model knows few of the words. Raises `SchemeError` for trees of another scheme."""
        for side, trees in ("source", source), ("target", target):
            words, tags, labels = (self.vocabularies[f"{side}_{column}"] for column in ("words", "tags", "labels"))
            review_words(f"the {side} side of {name}", trees, words)
            check_scheme(f"the {side} side of {name}", trees, tags=tags, labels=labels)

    def guess_links(self, source: Sentences, target: Sentences) -> Links:
        """Links for each pair, from the word translations of the training data."""
        return guess_links(unnest("lexicon", self.arrays), self.vocabularies, source, target)

    def log_probabilities(self, examples: Examples, threads: int | None = None) -> Doubles:
        """[positions]: ln P(position), over the positions of its example."""

        def score(chunk: slice) -> Array:
            return self.network(self._encode(examples.part(chunk), self.vocabularies))

        chunks = tasks(examples.offsets)
        parts = map_ordered(score, chunks, threads if len(chunks) > 1 else 1)
        return log_softmax(np.concatenate(list(parts)), examples.offsets)

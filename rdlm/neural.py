"""What the neural language models share: a word network, its vocabularies, and their file."""

from abc import abstractmethod
from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from featurefn.arrays import Array, Doubles, Flags, Ints
from featurefn.errors import InputError
from featurefn.files import PathLike
from featurefn.lm import LanguageModel, UnknownWords, WordScores
from featurefn.modelfile import ModelFile, nest, open_model, pack_strings, unnest, unpack_strings
from featurefn.network import Predictor
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, Trees
from rdlm.events import Events
from rdlm.vocabulary import word_ids


@dataclass(frozen=True)
class SubModel:
    """A network and the names of its inputs and outputs. It may have more rows than there are names."""

    network: Predictor
    inputs: Vocabulary
    outputs: Vocabulary

    def __post_init__(self) -> None:
        if len(self.inputs) > self.network.n_inputs or len(self.outputs) > self.network.n_outputs:
            raise ValueError("a vocabulary is longer than its matrix")

    def score(self, events: Events, n_owners: int, normalized: bool, threads: int | None) -> Doubles:
        """The sum of each owner's events."""
        scores = self.network.score(events.rows, normalized, threads)
        return np.bincount(events.owners, scores, n_owners).astype(np.float64, copy=False)

    def arrays(self) -> dict[str, Array]:
        return self.network.arrays | {"outputs": pack_strings(self.outputs.strings)}

    @classmethod
    def from_file(cls, file: ModelFile, name: str, inputs: Vocabulary, kernel: str | None) -> Self:
        arrays = unnest(name, file.arrays)
        names = unpack_strings(arrays.pop("outputs"))
        outputs = inputs if names == inputs.strings else Vocabulary(names)
        return cls(Predictor(arrays, file.settings["activations"][name], kernel), inputs, outputs)


def as_trees(text: Sentences) -> Trees:
    if not isinstance(text, Trees):
        raise InputError("this model scores trees, not plain text; parse the text first")
    return text


@dataclass(frozen=True, kw_only=True)
class NeuralModel(LanguageModel):
    word: SubModel
    unknown: UnknownWords | None = None  # None in a model imported from NPLM
    backoff: bool = True  # from an unknown word to its tag

    kind: ClassVar[str]

    @property
    def outcomes(self) -> Set[str]:
        return self.word.outputs.ids.keys()

    @property
    def parts(self) -> dict[str, SubModel]:
        return {"word": self.word}

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """The model's own entries in its file's header."""

    @classmethod
    @abstractmethod
    def _fields(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_settings`, as constructor arguments."""

    def _word_scores(self, text: Sentences, word: Doubles, predicted: Flags, spread: bool, **rest: Any) -> WordScores:
        unknown = (word_ids(self.word.outputs, text, False) == 0) & predicted
        shares = self.log_shares(text, unknown) if spread else np.zeros(unknown.sum())
        word[unknown] += shares
        return WordScores(text.offsets, word, predicted, unknown, shares, **rest)

    def log_shares(self, text: Sentences, unknown: Flags) -> Doubles:
        """For the marked words, ln P(word | its class); 0 in an imported model."""
        if self.unknown is None:
            return np.zeros(unknown.sum())
        classes: Ints = word_ids(self.word.outputs, text, self.backoff)[unknown]
        return self.unknown.log_shares(text.symbols, text.words[unknown], classes)

    def save(self, path: PathLike) -> None:
        arrays = {"inputs": pack_strings(self.word.inputs.strings)}
        arrays |= nest("unknown", self.unknown.arrays if self.unknown else {})
        for name, part in self.parts.items():
            arrays |= nest(name, part.arrays())
        activations = {name: part.network.activation for name, part in self.parts.items()}
        settings = {"activations": activations, "backoff": self.backoff, **self._settings()}
        ModelFile(self.kind, settings, arrays).save(path)

    @classmethod
    def from_file(cls, file: ModelFile, kernel: str | None = None) -> Self:
        inputs = Vocabulary(unpack_strings(file.arrays["inputs"]))
        parts = {name: SubModel.from_file(file, name, inputs, kernel) for name in file.settings["activations"]}
        shares = unnest("unknown", file.arrays)
        unknown = UnknownWords(shares, len(parts["word"].outputs)) if shares else None
        return cls(unknown=unknown, backoff=file.settings["backoff"], **parts, **cls._fields(file.settings))

    @classmethod
    def load(cls, path: PathLike, kernel: str | None = None) -> Self:
        """The saved model. `kernel` is one of `featurefn.network.KERNELS`; by default the fastest."""
        with open_model(path, cls.kind) as file:
            return cls.from_file(file, kernel)

"""What the neural language models share: a word network, its vocabularies, and their file."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from featurefn.arrays import Array, Doubles, Flags, Ints
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import ModelFile, nest, open_model, pack_strings, unnest, unpack_strings
from featurefn.lm import LanguageModel, UnknownWords, WordScores
from featurefn.lm.spelling import Spellings
from featurefn.network import Predictor
from featurefn.network.predictor import Memo
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, Trees
from featurefn.trees.coverage import check_scheme, review_words
from rdlm.events import Context, Events
from rdlm.vocabulary import word_ids

_BATCH = 10_000  # words


@dataclass(frozen=True)
class SubModel:
    """A network and the names of its inputs and outputs. It may have more rows than there are names."""

    network: Predictor
    inputs: Vocabulary
    outputs: Vocabulary
    spellings: dict[str, list[str]] = field(default_factory=dict)
    """How Moses writes the entries that are not simply escaped words: it leaves markers, tags and labels raw."""

    def __post_init__(self) -> None:
        if len(self.inputs) > self.network.n_inputs or len(self.outputs) > self.network.n_outputs:
            raise ValueError("a vocabulary is longer than its matrix")

    def arrays(self) -> dict[str, Array]:
        return self.network.arrays | {"outputs": pack_strings(self.outputs.strings)}

    @classmethod
    def from_file(cls, file: ModelFile, name: str, inputs: Vocabulary, kernel: str | None) -> Self:
        arrays = unnest(name, file.arrays)
        names = unpack_strings(arrays.rows.pop("outputs").whole())
        outputs = inputs if names == inputs.strings else Spellings(names)
        settings = file.settings["parts"][name]
        return cls(Predictor(arrays, settings["activation"], kernel), inputs, outputs, settings["spellings"])


def as_trees(text: Sentences) -> Trees:
    if not isinstance(text, Trees):
        raise InputError("this model scores trees, not plain text; parse the text first")
    return text


def in_batches[Text: Sentences](text: Text) -> Iterable[Text]:
    """At least one, each so small that its events stay in the processor's cache."""
    return [text] if len(text.words) <= _BATCH else text.split(max(len(text) * _BATCH // len(text.words), 1))


@dataclass(frozen=True, kw_only=True)
class NeuralModel(LanguageModel):
    word: SubModel
    unknown: UnknownWords | None = None  # None in a model imported from NPLM
    backoff: bool = True  # from an unknown word to its tag
    path: PathLike | None = field(default=None, compare=False)

    kind: ClassVar[str]

    @property
    def outcomes(self) -> Set[str]:
        return self.word.outputs.ids.keys()

    @property
    def parts(self) -> dict[str, SubModel]:
        return {"word": self.word}

    def review(self, text: Sentences, name: str) -> None:
        """The input vocabulary of a model of trees has their tags and labels too."""
        known = self.word.inputs
        review_words(name, text, known)
        if self.needs_trees and isinstance(text, Trees):
            check_scheme(name, text, labels=known, **{"tags": known} if self.backoff else {})

    def _settings(self) -> dict[str, Any]:
        """The model's entries in its file's header."""
        return {"backoff": self.backoff}

    @classmethod
    def _fields(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_settings`, as constructor arguments."""
        return {"backoff": settings["backoff"]}

    @property
    def together(self) -> range | None:
        """The slots that neighbouring events share."""
        return None

    def memos(self, normalized: Sequence[bool], threads: int | None = 1) -> list[Memo]:
        parts = zip(self.parts.values(), normalized, strict=True)
        return [Memo(part.network, exact, self.together, threads) for part, exact in parts]

    def _owners_sums(
        self, batches: Iterable[tuple[Sequence[Events], int]], normalized: Sequence[bool], threads: int | None
    ) -> list[Doubles]:
        """For each part, the sum of each owner's events. A batch is the events of each part, and how many owners
        they have. Only distinct events are kept, and all are scored at once."""
        memos = self.memos(normalized, threads)
        added = [
            [(memo.add(own.rows), own.owners, n) for memo, own in zip(memos, events, strict=True)]
            for events, n in batches
        ]
        sums = []
        for own in zip(*added, strict=True):
            memo = memos.pop(0)  # so that its memory goes before the next one's grows
            parts = [np.bincount(owners, memo.scores(numbers), n) for numbers, owners, n in own]
            sums.append(np.concatenate(parts, dtype=np.float64))
        return sums

    def _word_scores(self, text: Sentences, word: Doubles, predicted: Flags, spread: bool, **rest: Any) -> WordScores:
        unknown = (word_ids(self.word.outputs, text, False) == 0) & predicted
        shares = np.zeros(0)
        if spread:
            word[unknown] += (shares := self.log_shares(text, unknown))
        return WordScores(text.offsets, word, predicted, unknown, shares, **rest).checked(self.path)

    def log_shares(self, text: Sentences, unknown: Flags) -> Doubles:
        """For the marked words, ln P(word | its class); 0 in an imported model."""
        if self.unknown is None:
            return np.zeros(unknown.sum())
        classes: Ints = word_ids(self.word.outputs, text, self.backoff)[unknown]
        return self.unknown.log_shares(text.symbols, text.words[unknown], classes)

    def word_shares(self, text: Sentences) -> Doubles:
        """Each word's `log_shares`; 0 for a known one."""
        unknown = word_ids(self.word.outputs, text, False) == 0
        shares = np.zeros(len(unknown))
        if unknown.any():
            shares[unknown] = self.log_shares(text, unknown)
        return shares

    def save(self, path: PathLike) -> None:
        arrays = {"inputs": pack_strings(self.word.inputs.strings)}
        arrays |= nest("unknown", self.unknown.arrays if self.unknown else {})
        for name, part in self.parts.items():
            arrays |= nest(name, part.arrays())
        parts = {
            name: {"activation": part.network.activation, "spellings": part.spellings}
            for name, part in self.parts.items()
        }
        ModelFile(self.kind, {"parts": parts, **self._settings()}, arrays).save(path)

    @classmethod
    def from_file(cls, file: ModelFile, kernel: str | None = None) -> Self:
        inputs = Spellings(unpack_strings(file.arrays["inputs"]))
        parts: dict[str, Any] = {
            name: SubModel.from_file(file, name, inputs, kernel) for name in file.settings["parts"]
        }
        shares = unnest("unknown", file.arrays)
        unknown = UnknownWords(shares, len(parts["word"].outputs)) if shares else None
        return cls(unknown=unknown, path=file.path, **parts, **cls._fields(file.settings))

    @classmethod
    def load(cls, path: PathLike, kernel: str | None = None) -> Self:
        """The saved model. `kernel` is one of `featurefn.network.KERNELS`; by default the fastest."""
        with open_model(path, cls.kind) as file:
            return cls.from_file(file, kernel)


@dataclass(frozen=True, kw_only=True)
class ContextModel(NeuralModel):
    """A model that sees siblings and ancestors."""

    context: Context

    @property
    def pseudo(self) -> bool:
        return self.context.right > 0

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"context": asdict(self.context)}

    @classmethod
    def _fields(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return super()._fields(settings) | {"context": Context(**settings["context"])}

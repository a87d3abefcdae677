"""From a corpus to a trained neural language model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from featurefn.arrays import Flags, Ints
from featurefn.errors import InputError
from featurefn.io.escaping import escape
from featurefn.io.shards import Shards
from featurefn.lm import UnknownWords
from featurefn.lm.framing import RESERVED, without_markers
from featurefn.lm.spelling import is_escaped
from featurefn.symbols import Vocabulary
from featurefn.training.design import Design, Pieces, TrainingData
from featurefn.training.schedule import Run, Schedule, hold_out
from featurefn.training.sharding import random_parts
from featurefn.trees import Sentences, Trees
from rdlm.baselines.dependency import DLM, ShenLM, shen_events
from rdlm.baselines.ngram import NeuralLM, ngram_events
from rdlm.events import Context, Events, dlm_events, extract_events
from rdlm.model import RDLM
from rdlm.neural import SubModel
from rdlm.pieces import find_pieces
from rdlm.vocabulary import MARKER, choose_vocabulary, null_symbols, tree_vocabularies, word_ids
lazy from featurefn.training.predictor import train_predictor

_EVENTS_SEEN = 2_200_000  # by default a network gets about this many, in 2 to 10 epochs


@dataclass(frozen=True)
class Recipe:
    vocab_size: int | None = None  # by default, the words seen at least twice, up to 500,000 entries
    epochs: float | None = None
    design: Design = field(default_factory=Design)
    run: Run = field(default_factory=Run)
    label_epochs: float | None = None  # by default, `epochs`


def with_dev[Text: Sentences](corpus: Text, dev: Text | None) -> tuple[Text, Text]:
    if dev is None:
        corpus, dev = map(corpus.take, hold_out(len(corpus)))
    if not len(corpus.words):
        raise InputError("the training data has no words; give a corpus of sentences")
    return corpus, dev


@dataclass(frozen=True)
class Trainer:
    """Trains the networks of one model."""

    corpus: Sentences
    vocabulary: Vocabulary
    recipe: Recipe

    @cached_property
    def _pieces(self) -> Pieces:
        return find_pieces(self.vocabulary, self.corpus)

    def _spellings(self) -> dict[str, list[str]]:
        corpus = self.corpus
        known = self.vocabulary.ids
        spellings = {marker: [marker] for marker in known if MARKER.fullmatch(marker)}
        if isinstance(corpus, Trees):
            for symbol in np.unique(np.concatenate([corpus.tags, corpus.labels, corpus.group_labels])).tolist():
                name = corpus.symbols[symbol]
                if name in known and escape(name) != name and " " not in name:
                    spellings[name] = [name, escape(name)] if symbol in corpus.words else [name]
        else:  # plain text may have been escaped for Moses already
            spellings |= {word: [word] for word in self.vocabulary.strings if is_escaped(word)}
        return spellings

    def unknown_words(self, predicted: Flags | bool = True, backoff: bool = True) -> UnknownWords:
        unknown = (word_ids(self.vocabulary, self.corpus, backoff=False) == 0) & predicted
        classes = word_ids(self.vocabulary, self.corpus, backoff)[unknown]
        return UnknownWords.count(self.corpus.symbols, self.corpus.words[unknown], classes, len(self.vocabulary))

    def store_events(self, extract: Callable[[Any], Sequence[Events]]) -> list[Shards]:
        """The events of each network, on the disk that the checkpoints go to."""
        run = self.recipe.run
        stores = list[Shards]()
        for part in random_parts(self.corpus, run.seed):
            found = extract(part)
            stores = stores or [Shards(run.checkpoints and run.checkpoints.parent) for _ in found]
            for store, events in zip(stores, found, strict=True):
                if len(events.rows):
                    store.append(events.rows)
        return stores

    def train(
        self,
        name: str,
        events: Shards,
        dev_events: Ints,
        *,
        dev_words: int | None = None,
        outputs: Vocabulary | None = None,
        nulls: Mapping[str, Sequence[int]] | None = None,
    ) -> SubModel:
        """A network that predicts `outputs`, by default words.

        Each of `nulls` gets the mean embedding found in its slots; by default <null_i> that of slot i.
        """
        design = self.recipe.design
        predicted = outputs or self.vocabulary
        given = (outputs is not None and self.recipe.label_epochs) or self.recipe.epochs
        epochs = given or int(np.clip(round(_EVENTS_SEEN / sum(events.sizes)), 2, 10))
        schedule = Schedule(epochs, batch_size=512, learning_rate=0.003, weight_decay=0.1)
        if outputs is not None:  # few labels, many events: larger batches, and ln Z is easy to hold at 0
            schedule = replace(schedule, batch_size=1024)
            design = replace(
                design, rank=min(design.rank, len(outputs)), self_normalization=design.self_normalization / 4
            )
        tied = self.vocabulary.lookup(predicted.strings)
        data = TrainingData(events, dev_events, dev_words or len(dev_events), self._pieces, tied)
        network = train_predictor(name, data, design, schedule, self.recipe.run)

        embeddings = network.arrays["embeddings"].copy()
        for null, slots in (nulls or {s: [i] for i, s in enumerate(null_symbols(network.slots))}).items():
            counts = np.sum([np.bincount(rows[:, slots].ravel(), minlength=len(embeddings)) for rows in events], 0)
            shares = (counts / counts.sum()).astype(np.float32)
            embeddings[self.vocabulary[null]] = shares @ network.arrays["embeddings"]
        return SubModel(network.changed(embeddings=embeddings), self.vocabulary, predicted, self._spellings())


def train(trees: Trees, dev: Trees | None = None, context: Context | None = None, recipe: Recipe | None = None) -> RDLM:
    """An RDLM. Each sub-model keeps its best epoch on `dev`; by default, on trees held out of `trees`.

    Read the trees with `morphology=True`, so that training can use their lemmas and features.
    """
    context = context or Context()
    recipe = recipe or Recipe()
    trees, dev = with_dev(trees.projective(), dev)
    vocabulary, labels = tree_vocabularies(trees, context.width + 1, recipe.vocab_size)
    if not trees.labels.any():
        raise InputError("the training trees have no labelled nodes; give dependency trees")
    extract = partial(extract_events, context=context, inputs=vocabulary, words=vocabulary, labels=labels)
    trainer = Trainer(trees, vocabulary, recipe)
    word_events, label_events = trainer.store_events(extract)
    dev_words, dev_labels = extract(dev)
    word = trainer.train("word model", word_events, dev_words.rows)
    label = trainer.train("label model", label_events, dev_labels.rows, dev_words=len(dev_words.rows), outputs=labels)
    return RDLM(word=word, label=label, context=context, unknown=trainer.unknown_words(trees.has_node))


def _train_words(
    trees: Trees, dev: Trees | None, recipe: Recipe | None, slots: int, events: Callable[[Trees, Vocabulary], Events]
) -> dict[str, Any]:
    recipe = recipe or Recipe()
    trees, dev = with_dev(trees.projective(), dev)
    vocabulary = tree_vocabularies(trees, slots, recipe.vocab_size)[0]
    trainer = Trainer(trees, vocabulary, recipe)
    (stored,) = trainer.store_events(lambda part: [events(part, vocabulary)])
    word = trainer.train("word model", stored, events(dev, vocabulary).rows)
    return {"word": word, "unknown": trainer.unknown_words(trees.has_node)}


def train_dlm(
    trees: Trees, dev: Trees | None = None, context: Context | None = None, recipe: Recipe | None = None
) -> DLM:
    """A DLM, by default with one left sibling and two ancestors. See `train`."""
    seen = context or Context(left=1)
    return DLM(context=seen, **_train_words(trees, dev, recipe, seen.width + 1, lambda t, v: dlm_events(t, seen, v)))


def train_shen(trees: Trees, dev: Trees | None = None, recipe: Recipe | None = None) -> ShenLM:
    """Shen et al.'s model. See `train`."""
    return ShenLM(**_train_words(trees, dev, recipe, 4, shen_events))


def train_neural(
    text: Sentences, dev: Sentences | None = None, order: int = 5, recipe: Recipe | None = None
) -> NeuralLM:
    """A neural n-gram model. It needs no trees, but their tags and morphology help it train. See `train`."""
    if not 2 <= order <= 100:
        raise InputError(f"the order is {order}; give one from 2 to 100")
    recipe = recipe or Recipe()
    text, dev = with_dev(without_markers(text), None if dev is None else without_markers(dev))
    vocabulary = choose_vocabulary([*RESERVED, "<null>"], text, text.words, recipe.vocab_size)
    trainer = Trainer(text, vocabulary, recipe)
    (events,) = trainer.store_events(lambda part: ngram_events(part, order, vocabulary, vocabulary)[:1])
    dev_events = ngram_events(dev, order, vocabulary, vocabulary)[0].rows
    word = trainer.train("n-gram network", events, dev_events, nulls={"<null>": range(order - 1)})
    return NeuralLM(word=word, unknown=trainer.unknown_words(backoff=False))

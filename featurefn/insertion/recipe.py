"""From aligned trees to a trained insertion model."""

from dataclasses import dataclass, replace

import numpy as np

from featurefn.errors import InputError
from featurefn.insertion.examples import examples_of
from featurefn.insertion.linking import count_strengths
from featurefn.insertion.model import ARCHITECTURES, InsertionModel
from featurefn.insertion.words import count_vocabulary
from featurefn.io.modelfile import nest
from featurefn.symbols import Vocabulary
from featurefn.training.schedule import Run, Schedule, hold_out
from featurefn.trees import ParallelTrees, Trees

DEFAULT = "subtrees"


@dataclass(frozen=True)
class Recipe:
    schedule: Schedule  # its batch size counts examples
    thinned: float  # the share of the pairs that lack half of their target siblings, as the rules of a search do
    slots: float = 0.3  # the share of a thinned pair's siblings that have no words, as a rule's slots have none
    pretraining: int = 0  # epochs on the target trees alone


RECIPES = {
    "subtrees": Recipe(Schedule(5, 512, learning_rate=0.008, weight_decay=0.1, patience=10), 0.25, pretraining=2),
    "paper": Recipe(Schedule(10, 512, learning_rate=0.012, weight_decay=0.05, patience=10), 0),
}


@dataclass(frozen=True)
class Lesson:
    """What the trainer is given."""

    architecture: str
    vocabularies: dict[str, Vocabulary]
    pairs: ParallelTrees  # projective, and each with an example
    n_examples: int
    treebank: Trees  # the target trees that have a dependent
    dev: ParallelTrees
    recipe: Recipe


def count_vocabularies(architecture: str, pairs: ParallelTrees) -> dict[str, Vocabulary]:
    design = ARCHITECTURES[architecture]
    tables = [table for table in design.GRAPH.tables if table not in design.SIZES]
    return {table: count_vocabulary(table, getattr(pairs, table.partition("_")[0])) for table in tables}


def train(
    pairs: ParallelTrees,
    dev: ParallelTrees | None = None,
    *,
    architecture: str = DEFAULT,
    epochs: float | None = None,
    recipe: Recipe | None = None,
    run: Run | None = None,
) -> InsertionModel:
    """The model of the epoch with the lowest loss on `dev`; by default, on pairs held out of `pairs`.

    `recipe` replaces the architecture's entry of `RECIPES`.
    """
    if architecture not in ARCHITECTURES:
        raise InputError(f"unknown architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}")
    if dev is None:
        pairs, dev = map(pairs.take, hold_out(len(pairs)))
    pairs = ParallelTrees(pairs.source.projective(), pairs.target.projective(), pairs.links)
    examples, vocabularies = examples_of(pairs), count_vocabularies(architecture, pairs)
    recipe = recipe or RECIPES[architecture]
    recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=epochs or recipe.schedule.epochs))
    from featurefn.insertion.training import train_network

    target, useful = pairs.target, pairs.take(np.unique(examples.trees))
    treebank = target.take(np.unique(target.owners[(target.heads >= 0) & target.has_node]))
    lesson = Lesson(architecture, vocabularies, useful, len(examples), treebank, dev, recipe)
    network, epoch = train_network(lesson, run or Run())
    distances, counts = np.unique(examples.target_distance[examples.answers], return_counts=True)
    settings = {"architecture": architecture, "epoch": epoch, "majority": int(distances[counts.argmax()])}
    return InsertionModel(vocabularies, network | nest("lexicon", count_strengths(pairs, vocabularies)), settings)

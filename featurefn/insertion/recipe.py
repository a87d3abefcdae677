"""How an insertion model is trained, and on what. Kept apart from the trainer, which imports torch."""

from dataclasses import dataclass

import numpy as np

from featurefn.insertion.examples import Examples
from featurefn.insertion.model import ARCHITECTURES
from featurefn.insertion.words import count_vocabulary
from featurefn.symbols import Vocabulary
from featurefn.training.schedule import Schedule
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


def plan_lesson(
    pairs: ParallelTrees, dev: ParallelTrees, examples: Examples, architecture: str, recipe: Recipe
) -> Lesson:
    """From projective pairs and their examples."""
    target = pairs.target
    is_dependent = (target.heads >= 0) & target.has_node
    return Lesson(
        architecture=architecture,
        vocabularies=count_vocabularies(architecture, pairs),
        pairs=pairs.take(np.unique(examples.trees)),
        n_examples=len(examples),
        treebank=target.take(np.unique(target.owners[is_dependent])),
        dev=dev,
        recipe=recipe,
    )

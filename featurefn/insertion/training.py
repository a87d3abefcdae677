"""From aligned trees to a trained insertion model."""

import featurefn.training.openmp  # noqa: F401

# isort: split
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.insertion import subtrees
from featurefn.insertion.evaluation import ranks
from featurefn.insertion.examples import examples_of, extract_examples
from featurefn.insertion.linking import count_strengths
from featurefn.insertion.model import ARCHITECTURES, InsertionModel
from featurefn.insertion.recipe import DEFAULT, RECIPES, Lesson, Recipe, plan_lesson
from featurefn.insertion.thinning import thinned_examples
from featurefn.io.modelfile import nest
from featurefn.training.checkpoint import fingerprint
from featurefn.training.graph import GraphModule
from featurefn.training.loop import Task, fit, torch_session
from featurefn.training.schedule import Run, hold_out
from featurefn.trees import Links, ParallelTrees


def _columns(pairs: ParallelTrees) -> list[Array]:
    sides = [(side.offsets, side.words, side.tags, side.labels, side.heads) for side in (pairs.source, pairs.target)]
    return [*sides[0], *sides[1], pairs.links.offsets, pairs.links.source, pairs.links.target]


class InsertionTask(Task):
    """A batch is some sentence pairs, so that their examples share the summaries of subtrees."""

    name = "insertion model"

    def __init__(self, network: GraphModule, lesson: Lesson) -> None:
        super().__init__()
        self.network = network
        self.lesson = lesson
        self.shard_sizes = [len(lesson.pairs)]
        self.dev = extract_examples(lesson.dev.source, lesson.dev.target, lesson.dev.links)
        self.encode = ARCHITECTURES[lesson.architecture].encode
        self.key = fingerprint((lesson.architecture, lesson.recipe), [*_columns(lesson.pairs), *_columns(lesson.dev)])

    def loss(self, examples: Tensor) -> Tensor:
        random = np.random.default_rng(int(torch.randint(2**31, ())))
        recipe = self.lesson.recipe
        pairs = self.lesson.pairs.take(examples.numpy())
        batch = thinned_examples(pairs, recipe.thinned * self.training, recipe.slots, random)
        scores = self.network(self.encode(batch, self.lesson.vocabularies))
        counts = np.diff(batch.offsets)
        present = torch.as_tensor(np.arange(counts.max()) < counts[:, None], device=scores.device)
        logits = scores.new_full(present.shape, -torch.inf).masked_scatter(present, scores)
        answers = torch.as_tensor(batch.answers - batch.offsets[:-1], device=scores.device)
        return nn.functional.cross_entropy(logits, answers.long())

    def export(self) -> InsertionModel:
        arrays = nest("network", self.network.arrays())
        return InsertionModel(self.lesson.vocabularies, arrays, {"architecture": self.lesson.architecture})

    def evaluate(self) -> tuple[float, str]:
        if not len(self.dev):
            return 0.0, "no dev examples"
        rank, log_probability = ranks(self.export(), self.dev, torch.get_num_threads())
        return -log_probability.mean(), f"dev loss {-log_probability.mean():.4f}, accuracy {(rank < 1).mean():.2%}"


class PretrainingTask(InsertionTask):
    """On the target trees alone, where every dependent is an example."""

    name = "insertion pre-training"

    def __init__(self, network: GraphModule, lesson: Lesson) -> None:
        trees = lesson.treebank
        words = np.arange(len(trees.words), dtype=np.int32) - trees.offsets[trees.owners]
        copies = ParallelTrees(trees, trees, Links(trees.offsets, words, words))
        super().__init__(network, replace(lesson, pairs=copies))
        self.encode = subtrees.encode_alone

    def evaluate(self) -> tuple[float, str]:
        return 0.0, "done"


def new_network(lesson: Lesson) -> GraphModule:
    design = ARCHITECTURES[lesson.architecture]
    return GraphModule(design.GRAPH, design.SIZES | {name: len(v) for name, v in lesson.vocabularies.items()})


def train_network(lesson: Lesson, run: Run) -> tuple[dict[str, Array], int]:
    """The arrays of the best epoch, and that epoch."""
    with torch_session(run):
        network = new_network(lesson)
        schedule = lesson.recipe.schedule
        if epochs := min(lesson.recipe.pretraining, schedule.epochs):
            size = schedule.batch_size * len(lesson.treebank) // len(lesson.treebank.words) + 1
            fit(PretrainingTask(network, lesson), replace(schedule, epochs=epochs, batch_size=size), run)
        task = InsertionTask(network, lesson)
        size = schedule.batch_size * len(lesson.pairs) // lesson.n_examples + 1
        epoch = fit(task, replace(schedule, batch_size=size), run)
        return task.export().arrays, epoch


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
    recipe = recipe or RECIPES[architecture]
    if epochs:
        recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=epochs))
    if dev is None:
        pairs, dev = map(pairs.take, hold_out(len(pairs)))
    pairs = ParallelTrees(pairs.source.projective(), pairs.target.projective(), pairs.links)
    examples = examples_of(pairs)
    lesson = plan_lesson(pairs, dev, examples, architecture, recipe)
    network, epoch = train_network(lesson, run or Run())
    lexicon = nest("lexicon", count_strengths(pairs, lesson.vocabularies))
    distances, counts = np.unique(examples.target_distance[examples.answers], return_counts=True)
    settings = {"architecture": architecture, "epoch": epoch, "majority": int(distances[counts.argmax()])}
    return InsertionModel(lesson.vocabularies, network | lexicon, settings)

"""What the commands that train a neural model share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click

import rdlm as api
from featurefn.cli import options
from featurefn.cli.options import Command
from featurefn.io.output import check_output
from featurefn.training.design import Design
from featurefn.training.schedule import Run, train_to_file
from featurefn.trees import Sentences, Trees, read_trees
from rdlm.neural import NeuralModel


def context_options(default: api.Context | None) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name, least, what in ("up", 1, "Ancestors"), ("right", 0, "Right siblings"), ("left", 0, "Left siblings"):
            given: dict[str, Any] = {"default": getattr(default, name)} if default else {"required": True}
            option = click.option(
                f"--{name}", type=click.IntRange(least, 1000), metavar="N", help=f"{what} seen.", **given
            )
            command = option(command)
        return command

    return decorate


def recipe_options(command: Command) -> Command:
    """Most of the `TrainingOptions`."""
    size: dict[str, Any] = {"type": click.IntRange(1, 16384), "metavar": "N"}
    for option in (
        options.training,
        click.option("--hidden", default=Design.hidden, help="Width of the hidden layer.", **size),
        click.option("--embedding", default=Design.embedding, help="Width of an embedding.", **size),
        click.option("--vocab-size", type=options.POSITIVE, metavar="N", help="[default: words seen twice, to 500000]"),
        click.option("--dev", metavar="FILE", help="Chooses the epoch.  [default: held out of the training data]"),
        options.model_output,
    ):
        command = option(command)
    return command


def read_parsed(files: Sequence[str], format: str | None) -> Trees:
    return read_trees(files, format, morphology=True)


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """As a command receives them."""

    files: Sequence[str]
    dev: str | None
    output: str
    format: str | None
    vocab_size: int | None
    embedding: int
    hidden: int
    epochs: float | None
    label_epochs: float | None = None
    seed: int
    threads: int | None
    device: str

    def recipe(self, run: Run) -> api.Recipe:
        return api.Recipe(self.vocab_size, self.epochs, Design(self.embedding, self.hidden), run, self.label_epochs)


def train_and_save(
    train: Callable[..., NeuralModel], read: Callable[[Sequence[str], str | None], Sentences], given: TrainingOptions
) -> None:
    check_output(given.output, [*given.files, given.dev])
    corpus = read(given.files, given.format)
    dev = read([given.dev], given.format) if given.dev else None
    run = Run(given.seed, given.threads, given.device)
    train_to_file(lambda resumed: train(corpus, dev, recipe=given.recipe(resumed)), given.output, run)

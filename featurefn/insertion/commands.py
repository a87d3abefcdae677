"""`featurefn insertion`"""

from typing import Any

import click

from featurefn import options
from featurefn.files import check_output
from featurefn.insertion import InsertionModel, recipe
from featurefn.schedule import Run, resumable
from featurefn.trees import read_parallel

Files = tuple[str, str, str]


@click.group()
def insertion() -> None:
    """Train and evaluate the insertion-position model."""


@insertion.command()
@options.parallel
@options.model_output
@click.option("--architecture", type=click.Choice(recipe.ARCHITECTURES), default=recipe.ARCHITECTURES[0])
@options.training
@options.tree_format
def train(
    files: Files, dev: Files | None, output: str, architecture: str, epochs: int | None, format: str | None, **run: Any
) -> None:
    """Train a model. An interrupted run resumes.

    \b
    Example: featurefn insertion train --train en.conllu de.conllu en-de.align -o en-de.insertion
    """
    check_output(output, [*files, *(dev or ())])
    pairs, dev_pairs = read_parallel(*files, format), read_parallel(*dev, format) if dev else None
    with resumable(output, Run(**run)) as resumed:
        recipe.train(pairs, dev_pairs, architecture=architecture, epochs=epochs, run=resumed).save(output)


@insertion.command("eval")
@click.argument("model")
@click.argument("files", nargs=3, metavar="SRC TGT ALIGN")
@options.as_json
@options.tree_format
@options.threads
def evaluate(model: str, files: Files, as_json: bool, format: str | None, threads: int | None) -> None:
    """Report how often the model finds the true position.

    \b
    Example: featurefn insertion eval en-de.insertion test.en.conllu test.de.conllu test.align
    """
    result = InsertionModel.load(model).evaluate(read_parallel(*files, format), threads)
    if as_json:
        options.print_json(result)
    else:
        columns = {"examples": "d", "candidates": ".2f", "loss": ".4f", "accuracy": ".2%", "top2": ".2%"}
        click.echo(options.table([result], columns))

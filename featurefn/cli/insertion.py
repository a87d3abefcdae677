"""`featurefn insertion`"""

from functools import partial
from typing import Any

import click

from featurefn.cli import options, tables
from featurefn.errors import InputError
from featurefn.insertion import InsertionModel, evaluation, recipe
from featurefn.insertion.model import ARCHITECTURES
from featurefn.io.output import check_output
from featurefn.training.schedule import Run, train_to_file
from featurefn.trees import read_parallel
from featurefn.trees.coverage import schemes_checked
lazy from featurefn.insertion import training

Files = tuple[str, str, str]


@click.group()
def insertion() -> None:
    """Train and evaluate the insertion-position model."""


@insertion.command()
@options.parallel
@options.model_output
@click.option("--architecture", type=click.Choice(list(ARCHITECTURES)), default=recipe.DEFAULT)
@options.training
@options.tree_format
def train(
    files: Files,
    dev: Files | None,
    output: str,
    architecture: str,
    epochs: float | None,
    format: str | None,
    **run: Any,
) -> None:
    """Train a model. An interrupted run resumes.

    \b
    Example: featurefn insertion train --train en.conllu de.conllu en-de.align -o en-de.insertion
    """
    check_output(output, [*files, *(dev or ())])
    pairs = read_parallel(*files, format)
    dev_pairs = read_parallel(*dev, format) if dev else None
    fit = partial(training.train, pairs, dev_pairs, architecture=architecture, epochs=epochs)
    train_to_file(lambda resumed: fit(run=resumed), output, Run(**run))


@insertion.command("eval")
@click.argument("model")
@click.argument("files", nargs=3, metavar="SRC TGT ALIGN")
@options.as_json
@options.tree_format
@options.any_scheme
@options.threads
def evaluate(model: str, files: Files, as_json: bool, format: str | None, **rest: Any) -> None:
    """Report how often the model finds the true position.

    \b
    Example: featurefn insertion eval en-de.insertion test.en.conllu test.de.conllu test.align
    """
    result = evaluation.evaluate(InsertionModel.load(model), read_parallel(*files, format), **rest)
    if as_json:
        tables.print_json(result)
    else:
        columns = {"relation": "", "examples": "d", "candidates": ".2f", "loss": ".4f"}
        columns |= dict.fromkeys(["accuracy", "top2", "majority", "nearest"], ".2%")
        click.echo(tables.table([result | {"relation": "(all)"}, *result["relations"]], columns))


@insertion.command()
@click.argument("model")
@click.argument("files", nargs=3, metavar="SRC TGT ALIGN")
@click.option("--sentence", type=click.IntRange(0), metavar="N", default=0, help="Counting from 0.")
@options.as_json
@options.tree_format
@options.any_scheme
def show(model: str, files: Files, sentence: int, as_json: bool, format: str | None, any_scheme: bool) -> None:
    """Print each position of one sentence with its probability. A star marks the actual one.

    \b
    Example: featurefn insertion show en-de.insertion test.en.conllu test.de.conllu test.align --sentence 3
    """
    loaded = InsertionModel.load(model)
    pairs = read_parallel(*files, format)
    with schemes_checked(any_scheme):
        loaded.review(pairs.source, pairs.target, model)
    if sentence >= len(pairs):
        raise InputError(f"has {len(pairs)} sentences, counted from 0; give a lower --sentence", files[0])
    rows = list(evaluation.explain(loaded, pairs.take([sentence])))
    if as_json:
        tables.print_json(rows)
    else:
        marked = [row | {"": "*" * row["actual"]} for row in rows]
        click.echo(tables.table(marked, {"inserted": "", "probability": ".4f", "": "", "position": ""}))

"""`featurefn train`"""

from typing import Any

import click

from featurefn.cli import options
from featurefn.training.schedule import Run
from featurefn.trees import read_parallel
from rdlm.system import SystemRecipe, train_system

Files = tuple[str, str, str]


@click.command()
@options.parallel
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
@options.training
@options.tree_format
@options.dask
def train(
    files: Files, dev: Files | None, output: str, epochs: float | None, format: str | None, dask: str | None, **run: Any
) -> None:
    """Train a translation system: rules and every feature's model. An interrupted run resumes.

    In a folder that holds a system, system.ini is kept, and tuned.ini is renamed since it fits the old models.

    \b
    Example: featurefn train --train en.conllu de.conllu en-de.align -o system
    """
    pairs = read_parallel(*files, format, morphology=True)
    dev_pairs = read_parallel(*dev, format) if dev else None
    click.echo(train_system(pairs, dev_pairs, output, SystemRecipe(epochs=epochs, run=Run(**run), dask=dask)))

"""`featurefn rdlm`"""

from functools import partial
from typing import Any

import click

import rdlm as api
from featurefn.cli import options
from featurefn.io.output import check_output, write_aside
from rdlm.commands.shared import TrainingOptions, context_options, read_parsed, recipe_options, train_and_save


@click.group()
def rdlm() -> None:
    """Train, run, import and export the relational dependency language model."""


@rdlm.command()
@click.argument("files", metavar="TREES...", nargs=-1, required=True)
@recipe_options
@click.option("--label-epochs", type=options.EPOCHS, metavar="N", help="[default: as --epochs]")
@context_options(api.Context())
@options.tree_format
def train(left: int, right: int, up: int, **rest: Any) -> None:
    """Train the word and the label model. An interrupted run resumes.

    \b
    Example: featurefn rdlm train train.de.conllu --dev dev.de.conllu -o de.rdlm
    """
    train_and_save(partial(api.train, context=api.Context(left, right, up)), read_parsed, TrainingOptions(**rest))


@rdlm.command()
@click.argument("model")
@click.argument("trees")
@click.option("--unnormalized", is_flag=True, help="Skip the softmax, as Moses does by default. Far faster.")
@options.output
@options.tree_format
@options.threads
@options.dask
def score(model: str, trees: str, unnormalized: bool, output: str, **rest: Any) -> None:
    """Print each tree's word score and label score, as natural logs.

    \b
    Example: featurefn rdlm score de.rdlm test.de.conllu
    """
    check_output(output, [model, trees])
    with write_aside(output) as file:
        for scores in api.score_file(model, trees, normalized=not unnormalized, **rest):
            file.write(b"%.4f\t%.4f\n" * len(scores) % tuple(scores.ravel().tolist()))


@rdlm.command("import")
@click.option("--head", required=True, metavar="FILE", help="Moses's path_head_lm.")
@click.option("--label", required=True, metavar="FILE", help="Moses's path_label_lm.")
@context_options(None)
@options.model_output
def import_(head: str, label: str, output: str, **context: int) -> None:
    """Turn Moses's two NPLM files into one model file.

    \b
    Example: featurefn rdlm import --head head.nplm --label label.nplm \\
                 --left 3 --right 0 --up 2 -o de.rdlm
    """
    check_output(output, [head, label])
    api.import_moses(head, label, api.Context(**context)).save(output)


@rdlm.command()
@click.argument("model")
@click.option("--head", required=True, metavar="FILE", help="The word model's NPLM file, to write.")
@click.option("--label", required=True, metavar="FILE", help="The label model's.")
def export(model: str, head: str, label: str) -> None:
    """Write the two NPLM files that Moses loads, and print their moses.ini lines.

    \b
    Example: featurefn rdlm export de.rdlm --head head.nplm --label label.nplm
    """
    check_output(head, [model])
    check_output(label, [model, head])
    click.echo(api.export_moses(api.RDLM.load(model), head, label))

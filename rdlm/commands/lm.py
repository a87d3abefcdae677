"""`featurefn lm`"""

from functools import partial
from typing import Any

import click

import rdlm as api
from featurefn.cli import options
from featurefn.errors import InputError
from featurefn.io.output import check_output
from featurefn.lm.arpa import write_arpa
from featurefn.lm.kneser_ney import train_kneser_ney
from featurefn.lm.ngram import NGramModel
from featurefn.trees import read_text
from rdlm.commands.shared import TrainingOptions, context_options, read_parsed, recipe_options, train_and_save

text_files = click.argument("files", metavar="TEXT...", nargs=-1, required=True)
tree_files = click.argument("files", metavar="TREES...", nargs=-1, required=True)
order_option = click.option("--order", type=options.POSITIVE, metavar="N", default=5, help="The longest n-gram.")


@click.group()
def lm() -> None:
    """Train the language models that RDLM is compared with."""


@lm.command("kneser-ney")
@text_files
@options.model_output
@order_option
@click.option("--binary", is_flag=True, help="Write a model file, which loads at once, instead of ARPA.")
@options.text_format
def kneser_ney(files: tuple[str, ...], output: str, order: int, binary: bool, format: str | None) -> None:
    """Estimate a modified Kneser-Ney model from text or trees.

    \b
    Example: featurefn lm kneser-ney train.de -o de.arpa
    """
    check_output(output, files)
    model = train_kneser_ney(read_text(files, format), order)
    (NGramModel.save if binary else write_arpa)(model, output)


@lm.command()
@text_files
@recipe_options
@order_option
@options.text_format
def neural(order: int, **rest: Any) -> None:
    """Train a neural n-gram model on text or trees.

    \b
    Example: featurefn lm neural train.de --dev dev.de -o de.neural
    """
    train_and_save(partial(api.train_neural, order=order), read_text, TrainingOptions(**rest))


@lm.command()
@tree_files
@recipe_options
@options.tree_format
def shen(**rest: Any) -> None:
    """Train the dependency model of Shen et al. (2010).

    \b
    Example: featurefn lm shen train.de.conllu --dev dev.de.conllu -o de.shen
    """
    train_and_save(api.train_shen, read_parsed, TrainingOptions(**rest))


@lm.command()
@tree_files
@recipe_options
@context_options(api.Context(left=1))
@options.tree_format
def dlm(left: int, right: int, up: int, **rest: Any) -> None:
    """Train a DLM: RDLM without labels.

    \b
    Example: featurefn lm dlm train.de.conllu --left 1 --up 2 -o de.dlm
    """
    context = api.Context(left, right, up)
    train_and_save(partial(api.train_dlm, context=context), read_parsed, TrainingOptions(**rest))


def _sequence_model(path: str, output: str) -> NGramModel | api.NeuralLM:
    check_output(output, [path])
    model = api.load_model(path)
    if not isinstance(model, NGramModel | api.NeuralLM):
        raise InputError("only ARPA and neural n-gram models convert here; for RDLM see `featurefn rdlm`", path)
    return model


@lm.command("import")
@click.argument("file")
@options.model_output
def import_(file: str, output: str) -> None:
    """Turn an ARPA file, or NPLM's file of an n-gram model, into a model file that loads at once.

    \b
    Example: featurefn lm import de.arpa -o de.ngram
    """
    _sequence_model(file, output).save(output)


@lm.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="FILE", help="The ARPA or NPLM file to write.")
def export(model: str, output: str) -> None:
    """Write an n-gram model as ARPA, or a neural one for NPLM with its moses.ini lines.

    \b
    Example: featurefn lm export de.neural -o de.nplm
    """
    loaded = _sequence_model(model, output)
    if isinstance(loaded, NGramModel):
        write_arpa(loaded, output)
    else:
        click.echo(api.export_neural(loaded, output))

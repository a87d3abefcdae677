"""`featurefn rdlm` and `featurefn perplexity`"""

from collections.abc import Callable
from typing import Any

import click

import rdlm as api
from featurefn import options
from featurefn.files import check_output, write_aside
from featurefn.network.design import Design
from featurefn.options import Command
from featurefn.schedule import Run, resumable
from featurefn.trees import read_trees, stream_trees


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
    """The options that `make_recipe` takes."""
    size: dict[str, Any] = {"type": options.POSITIVE, "metavar": "N"}
    for option in (
        options.training,
        click.option("--hidden", default=Design.hidden, help="Width of the hidden layer.", **size),
        click.option("--embedding", default=Design.embedding, help="Width of an embedding.", **size),
        click.option("--vocab-size", help="[default: the words seen at least twice, up to 500000]", **size),
        click.option("--dev", metavar="FILE", help="Chooses the epoch.  [default: held out of the training data]"),
        options.model_output,
    ):
        command = option(command)
    return command


def make_recipe(run: Run, vocab_size: int | None, epochs: int | None, embedding: int, hidden: int) -> api.Recipe:
    return api.Recipe(vocab_size, epochs, Design(embedding, hidden), run)


@click.group()
def rdlm() -> None:
    """Train, import and run the relational dependency language model."""


@rdlm.command()
@click.argument("files", metavar="TREES...", nargs=-1, required=True)
@recipe_options
@context_options(api.Context())
@options.tree_format
def train(
    files: tuple[str, ...],
    dev: str | None,
    output: str,
    left: int,
    right: int,
    up: int,
    format: str | None,
    seed: int,
    threads: int | None,
    device: str,
    **sizes: Any,
) -> None:
    """Train the word and the label model. An interrupted run resumes.

    \b
    Example: featurefn rdlm train train.de.conllu --dev dev.de.conllu -o de.rdlm
    """
    check_output(output, [*files, dev])
    trees, dev_trees = read_trees(files, format, morphology=True), read_trees(dev, format) if dev else None
    with resumable(output, Run(seed, threads, device)) as run:
        api.train(trees, dev_trees, api.Context(left, right, up), make_recipe(run, **sizes)).save(output)


@rdlm.command()
@click.argument("model")
@click.argument("trees")
@click.option("--unnormalized", is_flag=True, help="Skip the softmax, as Moses does by default. Far faster.")
@options.output
@options.tree_format
@options.threads
def score(model: str, trees: str, unnormalized: bool, output: str, format: str | None, threads: int | None) -> None:
    """Print each tree's word score and label score, as natural logs.

    \b
    Example: featurefn rdlm score de.rdlm test.de.conllu
    """
    check_output(output, [model, trees])
    loaded = api.RDLM.load(model)
    with write_aside(output) as file:
        for batch in stream_trees(trees, format):
            scores = loaded.score(batch, normalized=not unnormalized, threads=threads)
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


def perplexity_table(rows: list[dict[str, Any]]) -> str:
    columns = {"model": "", "file": "", "words": "d", "unknown": "d", "perplexity": ".2f", "word": ".2f"}
    columns |= {"label": ".3f", "entropy_difference": ".1%", "spread": ".2f"}
    notes = [
        f"{model} sees right siblings, so its figures are pseudo-perplexities."
        for model in dict.fromkeys(row["model"] for row in rows if row["pseudo"])
    ]
    if not all(row["comparable"] for row in rows):
        columns["vocabulary"] = "d"
        notes.append("Models with different vocabularies are not comparable.")
    short = [{key.removesuffix("_perplexity"): value for key, value in row.items()} for row in rows]
    return "\n".join([options.table(short, columns), *notes])


@click.command()
@click.option("-m", "--model", "models", multiple=True, required=True, metavar="MODEL", help="May be repeated.")
@click.argument("files", metavar="REF [CANDIDATE...]", nargs=-1, required=True)
@options.as_json
@options.any_format
@options.threads
def perplexity(as_json: bool, **rest: Any) -> None:
    """Compare the perplexity of a reference and of candidate outputs.

    \b
    Example: featurefn perplexity -m de.rdlm test.de.conllu test.nbest
    """
    rows = api.perplexity(**rest)
    if as_json:
        options.print_json(rows)
    else:
        click.echo(perplexity_table(rows))

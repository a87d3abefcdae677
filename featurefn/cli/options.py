"""Options that commands share."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from featurefn.io.formats import FORMATS, LIST_FORMATS, TEXT_FORMATS, TREE_FORMATS
from featurefn.text.parser import TOKENIZERS, Parser
from featurefn.trees.writers import WRITERS, Writer

type Command = Callable[..., Any]


class Real(click.FloatRange):
    """NaN lies in every range of click's own."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


POSITIVE = click.IntRange(1, 10**8)
EPOCHS = Real(0, 10**6, min_open=True)

config = click.option("-f", "--config", required=True, metavar="INI", help="The configuration, a moses.ini.")
source = click.option("--source", metavar="TREES", help="The source sentences, for features that read them.")
output = click.option("-o", "--output", default="-", metavar="FILE", help="Where to write.  [default: stdout]")
model_output = click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
threads = click.option("--threads", type=POSITIVE, metavar="N", help="[default: the cores available]")
dask = click.option("--dask", metavar="ADDRESS|N", help="Share the work: a Dask scheduler, or N local workers.")
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", default=1, help="Random seed.")
any_scheme = click.option("--any-scheme", is_flag=True, help="Go on even if tags or labels are of another scheme.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
tree_format = click.option("--format", type=click.Choice(TREE_FORMATS), help="Of trees.  [default: by content]")
any_format = click.option("--format", type=click.Choice(FORMATS), help="Of the input.  [default: by content]")
text_format = click.option("--format", type=click.Choice([*TREE_FORMATS, *TEXT_FORMATS]), help="[default: by content]")
list_format = click.option("--list-format", type=click.Choice(LIST_FORMATS), help="[default: by content]")


def _bundle(name: str, make: Callable[..., Any], *options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Options that reach the command as one argument, which `make` builds, taking them out of all arguments."""

    def decorate(command: Callable[..., Any]) -> Any:
        @wraps(command)
        def bundled(**arguments: Any) -> Any:
            made = make(arguments)
            return command(**arguments, **{name: made})

        for option in reversed(options):
            bundled = option(bundled)
        return bundled

    return decorate


def parser(required: bool = False) -> Callable[[Any], Any]:
    def make(arguments: dict[str, Any]) -> Parser | None:
        model, tokenizer, truecase = map(arguments.pop, ("parser", "tokenizer", "truecase"))
        if not model and (tokenizer or truecase):
            raise click.UsageError("--tokenizer and --truecase need --parser.")
        return Parser(model, tokenizer or TOKENIZERS[0], truecase, arguments.get("threads")) if model else None

    return _bundle(
        "parser",
        make,
        click.option("--parser", required=required, metavar="NAME", help="A spaCy pipeline, for text with no trees."),
        click.option("--tokenizer", type=click.Choice(TOKENIZERS), help="none keeps the tokens.  [default: spacy]"),
        click.option("--truecase", metavar="FILE", help="A model from `sacremoses train-truecase`."),
    )


def writer(default: str) -> Callable[[Any], Any]:
    def make(arguments: dict[str, Any]) -> Writer:
        made = Writer(*map(arguments.pop, ("to", "detokenize", "detruecase")))
        if made.to != "text" and (made.detokenize or made.detruecase):
            raise click.UsageError("--detokenize and --detruecase need --to text.")
        return made

    return _bundle(
        "writer",
        make,
        click.option("--to", type=click.Choice([*WRITERS, "text"]), default=default, help="The form of the output."),
        click.option("--detokenize", metavar="LANGUAGE", help="Join text by sacremoses's rules, such as for de."),
        click.option("--detruecase", is_flag=True, help="Start each sentence of text with a capital."),
    )


def training[Command: Callable[..., Any]](command: Command) -> Command:
    """--epochs, and the fields of a `Run`."""
    epochs = click.option(
        "--epochs", type=EPOCHS, metavar="N", help="The most passes over the data; 0.5 is half of one."
    )
    device = click.option("--device", default="cpu", help="Where torch trains, such as cuda.")
    return epochs(seed(threads(device(command))))


def parallel[Command: Callable[..., Any]](command: Command) -> Command:
    """--train, as `files`, and --dev."""
    shape: dict[str, Any] = {"nargs": 3, "metavar": "SRC TGT ALIGN"}
    train = click.option("--train", "files", required=True, help="Trees and their links.", **shape)
    return train(click.option("--dev", help="[default: held out of the training pairs]", **shape)(command))


_SEARCH = {
    "insertion": (click.Choice(["glue", "all", "best"]), "Where floating subtrees may go."),
    "positions": (POSITIVE, "Under best, how many of the model's choices are searched."),
    "least_probability": (Real(0, 1), "Search no position that the model finds less likely."),
    "beam": (POSITIVE, "Candidates per cell."),
}
search = _bundle(
    "search",
    lambda arguments: {name: value for name in _SEARCH if (value := arguments.pop(name)) is not None},
    *(
        click.option(f"--{name.replace('_', '-')}", type=kind, help=f"{what}  [default: the system's]")
        for name, (kind, what) in _SEARCH.items()
    ),
)
"""The fields of `SearchSettings` that a command may override."""

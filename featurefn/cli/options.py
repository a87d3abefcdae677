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

    name = "X"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Count(click.ParamType[int]):
    """A whole number whose bounds only catch slips, and so are left out of the help."""

    name = "N"

    def __init__(self, least: int, most: int) -> None:
        self._range = click.IntRange(least, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(self._range.convert(value, param, ctx))


POSITIVE = Count(1, 10**8)
EPOCHS = Real(0, 10**6, min_open=True)

config = click.option("-f", "--config", required=True, metavar="INI", help="The configuration, a moses.ini.")
source = click.option("--source", metavar="TREES", help="The parsed source sentences, for features that read them.")
output = click.option("-o", "--output", default="-", metavar="FILE", help="Where to write; - is stdout.")
model_output = click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
threads = click.option("--threads", type=POSITIVE, metavar="N", help="Cores to use.  [default: all that are available]")
dask = click.option("--dask", metavar="ADDRESS|N", help="Share the work: a Dask scheduler, or N local workers.")
seed = click.option("--seed", type=Count(0, 2**32 - 1), metavar="N", default=1, help="Random seed.")
any_scheme = click.option(
    "--any-scheme",
    is_flag=True,
    help="Go on even if the trees' tags or labels are unknown to the model or the reference.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
tree_format = click.option(
    "--format", type=click.Choice(TREE_FORMATS), help="The format of the trees.  [default: by content]"
)
any_format = click.option("--format", type=click.Choice(FORMATS), help="The input's format.  [default: by content]")
text_format = click.option(
    "--format", type=click.Choice([*TREE_FORMATS, *TEXT_FORMATS]), help="The input's format.  [default: by content]"
)
list_format = click.option(
    "--list-format", type=click.Choice(LIST_FORMATS), help="The n-best list's format.  [default: by content]"
)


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
        click.option(
            "--tokenizer",
            type=click.Choice(TOKENIZERS),
            help="How to divide text for the parser; none keeps its tokens.  [default: spacy]",
        ),
        click.option(
            "--truecase", metavar="FILE", help="Truecase parsed words, by a model from `sacremoses train-truecase`."
        ),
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
        click.option("--to", type=click.Choice([*WRITERS, "text"]), default=default, help="The output's format."),
        click.option(
            "--detokenize", metavar="LANGUAGE", help="Join tokens by Moses's rules for a language code, such as de."
        ),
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
    train = click.option(
        "--train", "files", required=True, help="Source trees, target trees, and the word alignment.", **shape
    )
    return train(
        click.option("--dev", help="Likewise; they choose the best epoch.  [default: held out of --train]", **shape)(
            command
        )
    )


_SEARCH = {
    "insertion": (
        click.Choice(["glue", "all", "best"]),
        "Where a subtree that no rule places may go: outermost, anywhere, or where the model likes.",
    ),
    "positions": (POSITIVE, "With --insertion best, how many of the model's choices are searched."),
    "least_probability": (Real(0, 1), "Search no position that the model finds less likely than this."),
    "beam": (POSITIVE, "The pop limit of cube pruning, per span."),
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

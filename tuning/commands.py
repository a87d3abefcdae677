"""`featurefn tune` and `featurefn evaluate`"""

from typing import Any

import click

import tuning
from featurefn import options
from featurefn.formats import FORMATS

DEFAULTS = tuning.MiraSettings()

reference = click.option("--reference", required=True, metavar="REF", help="Trees or tokenised text.")
reference_format = click.option("--reference-format", type=click.Choice(FORMATS), help="[default: by content]")


@click.command()
@options.config
@click.option("--nbest", required=True, metavar="NBEST", help="The tuning set's n-best list.")
@options.source
@reference
@click.option("--metric", default="bleu", help="bleu, hwcm, or a mixture: bleu+hwcm, 0.7*bleu+0.3*hwcm.")
@options.output
@click.option("--epochs", type=options.POSITIVE, metavar="N", default=DEFAULTS.epochs, help="Passes over the list.")
@click.option("--cap", type=click.FloatRange(0, min_open=True), default=DEFAULTS.cap, help="The largest step.")
@click.option("--decay", type=click.FloatRange(0, 1), default=DEFAULTS.decay, help="Of the background corpus.")
@click.option("--shuffle/--no-shuffle", default=True, help="Visit sentences in a new order each epoch.")
@click.option("--allow-worse", is_flag=True, help="Return the best epoch even if the given weights beat it.")
@options.seed
@options.tree_format
@reference_format
@options.threads
def tune(epochs: int, cap: float, decay: float, shuffle: bool, allow_worse: bool, seed: int, **rest: Any) -> None:
    """Tune a configuration's weights by MIRA.

    \b
    Example: featurefn tune -f moses.ini --nbest dev.nbest --source dev.en.conllu \\
                 --reference dev.de.conllu --metric bleu+hwcm -o tuned.ini
    """
    tuning.tune(settings=tuning.MiraSettings(epochs, cap, decay, shuffle, seed, allow_worse), **rest)


@click.command()
@reference
@click.argument("candidates", metavar="CANDIDATE...", nargs=-1, required=True)
@click.option("--metrics", help="Comma-separated.  [default: bleu, and hwcm where there are trees]")
@options.as_json
@options.any_format
@reference_format
def evaluate(metrics: str | None, as_json: bool, **rest: Any) -> None:
    """Score translations: trees, text, or the first lines of an n-best list.

    \b
    Example: featurefn evaluate --reference test.de.conllu test.nbest reranked.nbest
    """
    rows = tuning.evaluate(metrics=metrics.split(",") if metrics else None, **rest)
    if as_json:
        options.print_json(rows)
    else:
        click.echo(options.table(rows, {key: "" if key == "file" else ".2f" for key in rows[0]}))

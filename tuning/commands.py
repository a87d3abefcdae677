"""`featurefn tune` and `featurefn evaluate`"""

from dataclasses import asdict
from typing import Any

import click

import tuning
from featurefn import options
from featurefn.formats import FORMATS
from tuning.rounds import ROUNDS

DEFAULTS = tuning.MiraSettings()

reference = click.option("--reference", required=True, metavar="REF", help="Trees or tokenised text.")
reference_format = click.option("--reference-format", type=click.Choice(FORMATS), help="[default: by content]")


@click.command()
@options.config
@click.option("--nbest", metavar="NBEST", help="Tune on this list.")
@click.option("--decode", is_flag=True, help="Tune by decoding the source, round after round. Resumes.")
@options.source
@reference
@click.option("--metric", default="bleu", help="bleu, hwcm, ribes, or a mixture: bleu+hwcm, 0.7*bleu+0.3*hwcm.")
@options.output
@click.option("--epochs", type=options.POSITIVE, metavar="N", default=DEFAULTS.epochs, help="Passes over the list.")
@click.option("--cap", type=click.FloatRange(0, min_open=True), default=DEFAULTS.cap, help="The largest step.")
@click.option("--decay", type=click.FloatRange(0, 1), default=DEFAULTS.decay, help="Of the background corpus.")
@click.option("--shuffle/--no-shuffle", default=True, help="Visit sentences in a new order each epoch.")
@click.option("--allow-worse", is_flag=True, help="Return the best epoch even if the given weights beat it.")
@click.option("--rounds", type=options.POSITIVE, metavar="N", default=ROUNDS, help="The most times to decode.")
@options.search
@options.seed
@options.tree_format
@reference_format
@options.threads
def tune(nbest: str | None, decode: bool, rounds: int, **rest: Any) -> None:
    """Tune a configuration's weights by MIRA.

    \b
    Example: featurefn tune -f moses.ini --nbest dev.nbest --source dev.en.conllu \\
                 --reference dev.de.conllu --metric bleu+hwcm -o tuned.ini
    """
    settings = tuning.MiraSettings(**{name: rest.pop(name) for name in asdict(DEFAULTS)})
    search = {name: rest.pop(name) for name in ("insertion", "positions", "least_probability", "beam")}
    if nbest and not decode and all(value is None for value in search.values()):
        tuning.tune(nbest=nbest, settings=settings, **rest)
    elif decode and rest["source"] and not nbest:
        tuning.tune_decoder(rounds=rounds, settings=settings, search=search, **rest)
    else:
        raise click.UsageError("Give either --nbest, or --decode with --source and any search options.")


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

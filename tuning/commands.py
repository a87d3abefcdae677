"""`featurefn tune` and `featurefn evaluate`"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

import tuning
from featurefn.cli import options, tables
from featurefn.errors import InputError
from featurefn.io.formats import FORMATS
from featurefn.io.output import check_output
from featurefn.metrics.bootstrap import SAMPLES, spell_p
from featurefn.runtime.plugins import load_plugin
from tuning.drivers.plots import check_plot, plot_tuning
from tuning.drivers.rounds import ROUNDS

DEFAULTS = tuning.MiraSettings()
METRICS = "bleu, bleu/TOKENIZER, hwcm, chrf, ter, ribes, meteor/LANGUAGE, agreement or module:Class"

reference = click.option(
    "--reference",
    multiple=True,
    required=True,
    metavar="REF",
    help="Reference translations, as text or trees. May repeat.",
)
reference_format = click.option(
    "--reference-format", type=click.Choice(FORMATS), help="The references' format.  [default: by content]"
)
count: dict[str, Any] = {"type": options.POSITIVE, "metavar": "N"}


def _function(context: click.Context, parameter: click.Parameter, name: str | None) -> Any:
    try:
        return name and load_plugin(name)
    except InputError as error:
        raise click.BadParameter(f"{error}.") from None


@click.command()
@options.config
@click.option("--nbest", metavar="NBEST", help="Tune on this n-best list.")
@click.option(
    "--decode", is_flag=True, help="Tune by decoding --source, round after round. An interrupted run resumes."
)
@click.option("--command", help="Likewise with another decoder: a shell command with {config} and {nbest}.")
@options.source
@reference
@click.option("--metric", default="bleu", help=f"{METRICS}; or a mixture: bleu+hwcm, 0.7*bleu+0.3*ter.")
@options.output
@click.option("-J", "--epochs", default=DEFAULTS.epochs, help="Passes over the list.", **count)
@click.option("-C", "--cap", type=options.Real(0, min_open=True), default=DEFAULTS.cap, help="The largest step.")
@click.option(
    "-D",
    "--decay",
    type=options.Real(0, 1),
    default=DEFAULTS.decay,
    help="How much of the background corpus is kept at each step.",
)
@click.option("--shuffle/--no-shuffle", default=True, help="Visit sentences in a new order each epoch.")
@click.option("--model-bg", "model_background", is_flag=True, help="Build the background from the model's choices.")
@click.option("--safe-hope", is_flag=True, help="Keep model scores from swamping the choice of hope.")
@click.option("--runs", default=DEFAULTS.runs, help="Average the weights from this many seeds.", **count)
@click.option("--freeze", multiple=True, metavar="NAME", help="Keep these weights; * is a wildcard. May repeat.")
@click.option("--allow-worse", is_flag=True, help="Return the best epoch even if the given weights beat it.")
@click.option("--rounds", default=ROUNDS, help="The most times to decode.", **count)
@click.option(
    "--callback", metavar="MODULE:FUNCTION", callback=_function, help="A Python function to call after each round."
)
@click.option("--plot", metavar="FILE", help="Draw the curve and the weights: a .png, .svg or .pdf.")
@options.search
@options.parser()
@options.seed
@options.tree_format
@options.list_format
@reference_format
@options.any_scheme
@options.threads
def tune(nbest: str | None, decode: bool, command: str | None, plot: str | None, **rest: Any) -> None:
    """Tune a configuration's weights by MIRA.

    \b
    Example: featurefn tune -f moses.ini --nbest dev.nbest --source dev.en.conllu \\
                 --reference dev.de.conllu --metric bleu+hwcm -o tuned.ini
    """
    settings = tuning.MiraSettings(**{name: rest.pop(name) for name in asdict(DEFAULTS)})
    search = rest.pop("search")
    by_round = {name: rest.pop(name) for name in ("rounds", "callback")}
    if sum(map(bool, [nbest, decode, command])) != 1 or (decode and not rest["source"]):
        raise click.UsageError("Give either --nbest, or --decode with --source, or --command.")
    if (nbest and by_round["callback"]) or (search and not decode):
        raise click.UsageError("Search options need --decode, and --callback needs --decode or --command.")
    metric = rest["metric"] = tuning.parse_metric(rest["metric"])
    if plot:
        check_plot(plot)
        check_output(plot, [rest["config"], rest["output"], rest["source"], nbest, *rest["reference"]])
    if nbest:
        tuned = tuning.tune(nbest=nbest, settings=settings, **rest)
        step = "epoch"
        curve = [tuned.result.start_score, *tuned.result.curve]
        weights = tuned.weights
    else:
        if command:
            history = tuning.tune_external(decoder=command, settings=settings, **by_round, **rest)
        else:
            history = tuning.tune_decoder(settings=settings, search=search, **by_round, **rest)
        step = "rounds of tuning"
        curve = history.scores
        weights = history.best
    if plot:
        plot_tuning(plot, step, metric.goal, curve, weights)


def _cell(row: dict[str, Any], name: str) -> str | None:
    if row[name] is None:
        return None
    text = f"{row[name]:.2f}" + (f"%, {row['agreement_errors']} sentences" if name == "agreement" else "")
    text += " ({:.2f} to {:.2f})".format(*span) if (span := row.get(f"{name}_interval")) else ""
    return text + (f" p={spell_p(p)}" if (p := row.get(f"{name}_p")) else "")


def _signature_lines(rows: list[dict[str, Any]]) -> Iterator[str]:
    for name, first in rows[0]["signatures"].items():
        if all(row["signatures"][name] == first for row in rows):
            yield f"{name}: {first}"
        else:
            yield from (f"{name} of {row['file']}: {row['signatures'][name]}" for row in rows)


@click.command()
@reference
@click.argument("candidates", metavar="CANDIDATE...", nargs=-1, required=True)
@click.option("--metrics", help=f"Comma-separated: {METRICS}.  [default: bleu, and hwcm where there are trees]")
@click.option("--bootstrap", is_flag=True, help="Add 95% intervals, and p against the first candidate.")
@click.option("--samples", default=SAMPLES, help="How often the bootstrap resamples.", **count)
@options.seed
@click.option("--report", metavar="FILE", help="Also write an HTML page with the sentences that changed most.")
@click.option("-m", "--model", metavar="MODEL", help="A language model whose surprisal shades the report's words.")
@options.parser()
@options.as_json
@options.any_format
@reference_format
@options.any_scheme
def evaluate(metrics: str | None, as_json: bool, **rest: Any) -> None:
    """Score translations: trees, text, or the first lines of an n-best list.

    Raw text gets sacreBLEU's scores. Tokens from trees and Moses's lists are compared as they are. The signatures
    below the table say which was done.

    \b
    Example: featurefn evaluate --reference test.de.conllu test.nbest reranked.nbest --bootstrap
    """
    rows = tuning.evaluate(metrics=metrics.split(",") if metrics else None, **rest)
    if as_json:
        tables.print_json(rows)
        return
    signatures = rows[0]["signatures"]
    cells = [{"file": row["file"]} | {name: _cell(row, name) for name in signatures} for row in rows]
    click.echo(tables.table(cells, dict.fromkeys(cells[0], "")))
    click.echo("\n".join(["", *_signature_lines(rows)]))

"""`featurefn perplexity`"""

from typing import Any

import click

import rdlm as api
from featurefn.cli import options, tables
from featurefn.io.output import write_lines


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
    return "\n".join([tables.table(short, columns), *notes])


@click.command()
@click.option("-m", "--model", "models", multiple=True, required=True, metavar="MODEL", help="May be repeated.")
@click.argument("files", metavar="REF [CANDIDATE...]", nargs=-1, required=True)
@click.option("--surprisal", type=click.Choice(["sentence", "word"]), help="List these instead, tab-separated.")
@options.as_json
@options.any_format
@options.parser()
@options.any_scheme
@options.threads
def perplexity(surprisal: str | None, as_json: bool, **rest: Any) -> None:
    """Compare the perplexity of a reference and of candidate outputs.

    \b
    Example: featurefn perplexity -m de.rdlm test.de.conllu test.nbest
    """
    rows = api.surprisal(by_word=surprisal == "word", **rest) if surprisal else api.perplexity(**rest)
    if as_json:
        tables.print_json(list(rows))
    elif surprisal:
        write_lines("-", tables.tab_separated(rows))
    else:
        click.echo(perplexity_table(list(rows)))

"""`featurefn rescore`"""

from typing import Any

import click

from featurefn import nbest
from featurefn.cli import options
from featurefn.features.config import read_config
from featurefn.features.registry import files_of
from featurefn.io.output import check_output, write_lines


@click.command()
@options.config
@click.argument("lists", metavar="NBEST")
@options.source
@click.option("--best", is_flag=True, help="Print only each sentence's winning text.")
@options.output
@options.tree_format
@options.list_format
@options.parser()
@options.any_scheme
@options.threads
def rescore(config: str, lists: str, source: str | None, output: str, **rest: Any) -> None:
    """Add features to an n-best list and sort it again.

    \b
    Example: featurefn rescore -f tuned.ini test.nbest --source test.en.conllu --best
    """
    given = read_config(config)
    check_output(output, [config, *files_of(given), lists, source, *(rest["parser"].files if rest["parser"] else ())])
    write_lines(output, nbest.rescore(given, lists, source, **rest))

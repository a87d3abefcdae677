"""`featurefn decode`"""

from typing import Any

import click

from featurefn.cli import options
from featurefn.decoder import decode_file


@click.command()
@options.config
@click.argument("trees", default="-")
@options.search
@click.option(
    "--n-best-list",
    type=(str, options.POSITIVE),
    metavar="FILE N",
    help="Also write the N best, as Moses's n-best list.",
)
@options.writer("text")
@options.output
@options.tree_format
@options.any_scheme
@options.threads
@options.dask
def decode(**rest: Any) -> None:
    """Translate trees. With `--n-best-list - N`, only the list is printed.

    \b
    Example: featurefn decode -f system/tuned.ini test.en.conllu > test.de
    """
    decode_file(**rest)

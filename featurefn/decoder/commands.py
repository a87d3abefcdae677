"""`featurefn decode`"""

from contextlib import ExitStack
from itertools import chain
from typing import Any

import click

from featurefn import options
from featurefn.decoder import Decoder
from featurefn.decoder.output import nbest_lines
from featurefn.files import check_output, write_aside
from featurefn.progress import progress
from featurefn.trees import stream_trees
from featurefn.trees.writers import Writer


@click.command()
@options.config
@click.argument("trees", default="-")
@options.search
@click.option("--n-best-list", type=(str, options.POSITIVE), metavar="FILE N", help="Also write the N best, for Moses.")
@options.writer("text")
@options.output
@options.tree_format
@options.threads
def decode(
    config: str,
    trees: str,
    n_best_list: tuple[str, int] | None,
    writer: Writer,
    output: str,
    format: str | None,
    threads: int | None,
    **search: Any,
) -> None:
    """Translate trees. With `--n-best-list - N`, only the list is printed.

    \b
    Example: featurefn decode -f system/tuned.ini test.en.conllu > test.de
    """
    lists, n = n_best_list or (None, 1)
    check_output(output, [config, trees])
    if lists:
        check_output(lists, [config, trees, output])
    decoder = Decoder(config, **search)
    results = chain.from_iterable(decoder.decode(batch, n, threads) for batch in stream_trees(trees, format))
    with ExitStack() as files:
        best_file = None if lists == output else files.enter_context(write_aside(output))
        list_file = files.enter_context(write_aside(lists)) if lists else None
        for number, decoded in enumerate(progress(results, "decoding")):
            if best_file:
                best_file.writelines(f"{line}\n".encode() for line in writer(decoded.translations.text.take([0])))
            if list_file:
                list_file.writelines(f"{line}\n".encode() for line in nbest_lines(number, decoded, decoder.model))

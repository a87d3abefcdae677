"""`featurefn parse`, `align` and `convert`"""

from collections.abc import Iterator
from typing import Any

import click

from featurefn import text
from featurefn.cli import options
from featurefn.io.formats import TEXT_FORMATS
from featurefn.io.output import check_output, write_lines
from featurefn.nbest import conversion
from featurefn.trees.writers import Writer, to_conllu


@click.command()
@click.argument("file", metavar="TEXT", default="-")
@options.parser(required=True)
@options.writer("conllu")
@options.output
@click.option(
    "--format",
    type=click.Choice(TEXT_FORMATS),
    help="The text's format; moses is tokenised and escaped.  [default: by content]",
)
@options.threads
def parse(file: str, parser: text.Parser, writer: Writer, output: str, format: str | None, threads: int | None) -> None:
    """Give each line of text exactly one tree.

    \b
    Example: featurefn parse train.de --parser de_core_news_md -o train.de.conllu
    """
    check_output(output, [file, *parser.files])

    def lines() -> Iterator[str]:
        first_id = 1
        for texts, trees in parser.parse_with_text(file, format):
            yield from to_conllu(trees, texts, first_id) if writer.to == "conllu" else writer(trees)
            first_id += len(trees)

    write_lines(output, lines())


@click.command()
@click.argument("source", metavar="SRC")
@click.argument("target", metavar="TGT")
@options.output
@options.text_format
def align(output: str, **files: Any) -> None:
    """Link the words of parallel trees or tokenised text, with eflomal.

    \b
    Example: featurefn align train.en.conllu train.de.conllu -o train.align
    """
    check_output(output, [files["source"], files["target"]])
    write_lines(output, text.align(**files))


@click.command()
@click.argument("file", metavar="FILE", default="-")
@options.writer("conllu")
@options.output
@options.any_format
def convert(file: str, writer: Writer, output: str, format: str | None) -> None:
    """Write trees, text, or the first lines of an n-best list, in another format.

    \b
    Example: featurefn convert train.de.conllu --to xml -o train.de.xml
    """
    check_output(output, [file])
    write_lines(output, conversion.convert(file, writer, format))

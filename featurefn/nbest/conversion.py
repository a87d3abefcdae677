"""Writing a file of translations in another format."""

from collections.abc import Iterator

from featurefn.io.files import PathLike, TextFile
from featurefn.nbest.outputs import Reading, output_format, scan_output
from featurefn.symbols import Symbols
from featurefn.trees.conll import scan_conll_blocks
from featurefn.trees.writers import Writer


def convert(path: PathLike, writer: Writer, format: str | None = None) -> Iterator[str]:
    """The lines of the file's trees or text, or of the first line per sentence of a list."""
    file = TextFile(path)
    reading = Reading(format, trees=writer.to != "text")
    format = output_format(file, reading)
    if format == "conll" and writer.to.startswith("conll"):
        for block in scan_conll_blocks(file, Symbols()):
            yield from (sentence.spelled(writer.to) for sentence in block.sentences())
        return
    for batch in scan_output(file, format, reading, Symbols()):
        if batch.origin.is_text and writer == Writer("text"):
            yield from batch.strings
        else:
            yield from writer(batch.translations.trees or batch.words)

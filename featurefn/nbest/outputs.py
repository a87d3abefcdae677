"""Reading one translation per sentence, from any format."""

from collections.abc import Iterator

from featurefn.io.files import PathLike, TextFile
from featurefn.io.formats import FORMATS, LIST_FORMATS, TREE_FORMATS, detect_format
from featurefn.nbest.foreign import as_moses
from featurefn.nbest.lists import scan_lists, with_parses
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Sentences, Trees
from featurefn.trees.readers import scan_sentences, scan_trees

Output = tuple[Sentences, Trees | None]


def stream_output(
    path: PathLike,
    format: str | None = None,
    trees: bool | None = None,
    symbols: Symbols | None = None,
    parser: Parser | None = None,
    morphology: bool = False,
) -> Iterator[Output]:
    """Batches of text and trees, from trees, plain text, or the first line per sentence of an n-best list.

    `trees` is True to require them, False to do without, and None to take them if the file has them. A `parser`
    gives tokens and trees to the sentences that have no tree.
    """
    file, symbols = TextFile(path), symbols or Symbols()
    format = detect_format(file, format, (*TREE_FORMATS, *LIST_FORMATS) if trees and not parser else FORMATS)
    if format in LIST_FORMATS:
        file = as_moses(file, format)
        if trees is None:
            trees = any(field.lstrip().startswith(b"[") for field in file.start().head.split(b"|||")[4:])
        for lists in scan_lists(
            file, {"any trees" if parser else "trees"} if trees or parser else set(), None, symbols
        ):
            first = lists.translations.take(lists.offsets[:-1])
            first = with_parses(first, parser) if parser else first
            yield first.text, first.trees
    elif format == "text":
        for text in scan_sentences(file, symbols):
            yield (parsed := parser.parse(text), parsed) if parser else (text, None)
    else:
        yield from ((batch, batch) for batch in scan_trees(file, format, symbols, morphology))

"""Reading one translation per sentence, from any format."""

from collections.abc import Iterator

from featurefn.files import PathLike, TextFile
from featurefn.formats import FORMATS, TREE_FORMATS, detect_format
from featurefn.nbest.lists import scan_lists
from featurefn.symbols import Symbols
from featurefn.trees import Sentences, Trees
from featurefn.trees.readers import scan_sentences, scan_trees

Output = tuple[Sentences, Trees | None]


def stream_output(
    path: PathLike, format: str | None = None, trees: bool | None = None, symbols: Symbols | None = None
) -> Iterator[Output]:
    """Batches of text and trees, from trees, plain text, or the first line per sentence of an n-best list.

    `trees` is True to require them, False to do without, and None to take them if the file has them.
    """
    file, symbols = TextFile(path), symbols or Symbols()
    format = detect_format(file, format, (*TREE_FORMATS, "nbest") if trees else FORMATS)
    if format == "nbest":
        if trees is None:
            trees = any(field.lstrip().startswith(b"[") for field in file.start().head.split(b"|||")[4:])
        for lists in scan_lists(file, {"trees"} if trees else set(), None, symbols):
            first = lists.translations.take(lists.offsets[:-1])
            yield first.text, first.trees
    elif format == "text":
        yield from ((text, None) for text in scan_sentences(file, symbols))
    else:
        yield from ((batch, batch) for batch in scan_trees(file, format, symbols))

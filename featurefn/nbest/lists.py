"""Reading an n-best list of any format, with what features need of it."""

from collections.abc import Collection, Iterator, Set
from dataclasses import replace

import numpy as np

from featurefn.arrays import Flags, offsets_of
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.io.files import PathLike, TextFile
from featurefn.io.formats import LIST_FORMATS, detect_format
from featurefn.nbest.candidates import NBest
from featurefn.nbest.foreign import foreign_list
from featurefn.nbest.moses import MosesList
from featurefn.nbest.records import RecordList
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Links, Sentences, Trees
from featurefn.trees.pairing import check_lengths

type List = MosesList | RecordList


def open_list(file: TextFile, format: str | None, dense: Collection[str] = ()) -> List:
    """`dense` are names that are those of dense features even if they hold _."""
    format = detect_format(file, format, LIST_FORMATS, "--list-format")
    return MosesList(file, dense) if format == "nbest" else foreign_list(file, format)


def first_candidate(lists: List, path: PathLike) -> NBest:
    if (first := lists.first()) is None:
        raise InputError("this n-best list is empty; give one with a candidate for each sentence", path)
    return first


def with_parses(lists: NBest, parser: Parser) -> NBest:
    """With the parser's tokens and trees for the candidates that have words and no tree."""
    if (parsed := lists.parses.get(parser.name)) is None:
        parsed = _parsed(lists, parser)
    return replace(lists, translations=parsed, parses={**lists.parses, parser.name: parsed})


def _parsed(lists: NBest, parser: Parser) -> Translations:
    own = lists.translations
    is_bare = ~lists.given.tree & (lists.words.lengths > 0)
    if own.trees is not None and not is_bare.any():
        return own
    if own.trees is None or not lists.given.tree.any():  # all are parsed, so the morphology stays
        trees = parser.parse(lists.words, lists.origin.is_escaped, lists.error)
        return replace(own, text=trees.plain, trees=trees)
    bare = np.flatnonzero(is_bare)
    trees = parser.parse(
        lists.words.take(bare), lists.origin.is_escaped, lambda row, why: lists.error(int(bare[row]), why)
    )
    rows = np.arange(len(lists))
    rows[bare] = len(lists) + np.arange(len(bare))
    text = Sentences.join([lists.words, trees.plain])
    return replace(own, text=text.take(rows), trees=Trees.join([own.trees, trees]).take(rows))


def _word_links(lists: NBest, source: Trees, usable: Flags) -> Links:
    """Links between words alone, of the `usable` lines. A chart decoder's count <s> as word 0, and join both </s>."""
    batch = lists.translations
    links = lists.translations.links
    assert links is not None
    source_lengths = source.lengths[batch.sentences]
    lengths = (batch.text if batch.trees is None else batch.trees).lengths
    last = np.full((len(links), 2), -1)
    filled = usable & (links.lengths > 0)
    last[filled] = np.column_stack([links.source, links.target])[links.offsets[1:][filled] - 1]
    ends_target = last[:, 1] == lengths + 1
    ends_source = last[:, 0] == source_lengths + 1
    remedy = "give the trees of the tokens that were decoded"
    lists.refuse(ends_target & ~ends_source, f"the links imply another source length; {remedy}")
    is_chart = (lists.given.start | (ends_target & ends_source))[row := links.owners]
    kept = usable[row] & (~is_chart | ((links.target != 0) & (links.target != lengths[row] + 1)))
    offsets = offsets_of(np.bincount(row[kept], minlength=len(links)))
    links = Links(offsets, (links.source - is_chart)[kept], (links.target - is_chart)[kept])
    if fault := links.outside(source_lengths, lengths):
        raise lists.error(fault[0], f"{fault[1]}; {remedy}")
    return links


def _with_needs(lists: NBest, needs: Set[str], source: Trees | None, parser: Parser | None) -> NBest:
    has_words = lists.words.lengths > 0
    has_links = lists.given.links
    if parser:
        lists = with_parses(lists, parser)
        has_links = has_links & (lists.given.tree | (parser.tokenizer == "none"))  # they count the list's tokens
    elif "trees" in needs:
        message = "this candidate has no tree; decode with -n-best-trees, or give --parser"
        lists.refuse(~lists.given.tree & has_words, message)
    if "links" in needs:
        message = "this candidate has no links; decode with -print-alignment-info-in-n-best, and keep its tokens"
        lists.refuse(~has_links & has_words, message)
    links = None
    if source is not None and lists.translations.links is not None and ("links" in needs or has_links.any()):
        links = _word_links(lists, source, has_links)
    return replace(lists, translations=replace(lists.translations, links=links, source=source))


def _check_order(lists: NBest, last_id: int) -> None:
    ids = lists.translations.sentences
    steps = np.diff(ids, prepend=last_id)
    for row in np.flatnonzero((steps < 0) | (steps > 1))[:1].tolist():
        due = ids[row] - steps[row] + 1
        raise lists.error(row, f"found sentence {ids[row]} where {due} is due; list every sentence, in order from 0")


def scan_lists(
    file: List, needs: Set[str], source: Trees | None, symbols: Symbols, parser: Parser | None = None
) -> Iterator[NBest]:
    """A list in batches. Under the need "any trees", a candidate with no tree gets one with no words."""
    with_links = bool(needs & {"source", "links"})
    if source is None and with_links:
        raise InputError("a feature reads the source sentences; give their trees with --source")
    last_id = -1
    lengths = []
    for lists in file.batches(symbols, bool(needs & {"trees", "any trees"} or parser), with_links):
        _check_order(lists, last_id)
        last_id = int(lists.translations.sentences[-1])
        if source is not None:
            message = f"the source has only {len(source)} sentences; give the matching one"
            lists.refuse(lists.translations.sentences >= len(source), message)
            lengths.append(lists.words.lengths[lists.offsets[:-1]])
        yield _with_needs(lists, needs, source, parser)
    if source is not None and lengths:
        path = lists.origin.path
        if last_id + 1 != len(source):
            raise InputError(
                f"has {last_id + 1} sentences, but the source has {len(source)}; give matching files", path
            )
        check_lengths(np.concatenate(lengths), path, source.lengths, "the source")


def stream_nbest(
    path: PathLike,
    needs: Set[str] = frozenset(),
    source: Trees | None = None,
    *,
    format: str | None = None,
    parser: Parser | None = None,
) -> Iterator[NBest]:
    """A list in batches of whole sentences. Trees and links are read, and required, if `needs` names them."""
    file = open_list(TextFile(path), format)
    first_candidate(file, path)
    return scan_lists(file, needs, source, Symbols(), parser)

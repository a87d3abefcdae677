"""Reading Moses n-best lists."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from cython_ext.scan.nbest import scan_nbest
from cython_ext.scan.tokens import Interner
from featurefn.arrays import Array, Doubles, Flags, Ints, offsets_of
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.features.sparse import Sparse
from featurefn.io.files import Block, PathLike, TextFile
from featurefn.io.formats import LIST_FORMATS, detect_format
from featurefn.nbest.foreign import as_moses
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Links, Sentences, Trees


@dataclass(frozen=True)
class NBest:
    """The candidates of some consecutive sentences, in the list's order."""

    translations: Translations
    offsets: Ints  # cut the candidates into sentences
    layout: dict[str, int]  # the name and width of each dense feature, in column order
    dense: Doubles
    sparse: Sparse
    names: Symbols  # of features; shared by a list's batches
    block: Block
    spans: Array  # [n, 6] into the block: a line's start, its text's start and end, and the ends of its
    # features, its total and itself


def _last_sentence_start(data: bytes) -> int:
    end, last_id = len(data), None
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if sentence := data[start:end].partition(b"|||")[0].strip():
            if last_id not in (None, sentence):
                break
            last_id = sentence
        end = start
    return end


@dataclass(frozen=True)
class _Lines:
    block: Block
    numbers: Ints

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.block.path, self.block.line + self.numbers[row])

    def refuse(self, faulty: Flags, message: str) -> None:
        if faulty.any():
            raise self.error(int(faulty.argmax()), message)


def _word_links(links: Links, source_lengths: Ints, lengths: Ints, has_start: Flags, lines: _Lines) -> Links:
    """Links between words alone. A chart decoder's count <s> as word 0, and join the two </s>."""
    ends = np.full((len(links), 2), -1)
    filled = links.lengths > 0
    ends[filled] = np.column_stack([links.source, links.target])[links.offsets[1:][filled] - 1]
    at_end = ends[:, 1] == lengths + 1
    chart = has_start | (at_end & (ends[:, 0] == source_lengths + 1))
    other_source = at_end & (ends[:, 0] != source_lengths + 1)
    lines.refuse(other_source, "the links imply another source length; give the trees of the tokens that were decoded")
    row = links.owners
    kept = ~chart[row] | ((links.target != 0) & (links.target != lengths[row] + 1))
    offsets = offsets_of(np.bincount(row[kept], minlength=len(links)))
    links = Links(offsets, (links.source - chart[row])[kept], (links.target - chart[row])[kept])
    if fault := links.outside(source_lengths, lengths):
        raise lines.error(fault[0], f"{fault[1]}; give the trees of the tokens that were decoded")
    return links


def with_parses(batch: Translations, parser: Parser) -> Translations:
    """The batch with the parser's tokens and trees for the translations that have words and no tree."""
    assert batch.trees is not None
    bare = np.flatnonzero((batch.trees.lengths == 0) & (batch.text.lengths > 0))
    if len(bare) == np.count_nonzero(batch.text.lengths):  # so that the morphology stays
        trees = parser.parse(batch.text)
        return replace(batch, text=trees.plain, trees=trees)
    parsed, rows = parser.parse(batch.text.take(bare)), np.arange(len(batch))
    rows[bare] = len(batch) + np.arange(len(bare))
    text, trees = Sentences.join([batch.text, parsed.plain]), Trees.join([batch.trees, parsed])
    return replace(batch, text=text.take(rows), trees=trees.take(rows))


def scan_lists(
    file: TextFile, needs: Set[str], source: Trees | None, symbols: Symbols, parser: Parser | None = None
) -> Iterator[NBest]:
    """A Moses list in batches. Under the need "any trees", a candidate with no tree gets one with no words."""
    if source is None and needs & {"source", "links"}:
        raise InputError("a feature reads the source sentences; give their trees with --source")
    names = Symbols()
    interners = Interner(symbols.add_escaped), Interner(names.add)
    columns, last_id = None, -1
    with_trees = bool(needs & {"trees", "any trees"} or parser)
    for block in file.blocks(_last_sentence_start):
        if block.data.isspace():
            continue
        with block.located():
            found, words, scores, trees, links = scan_nbest(
                block.data, *interners, columns, with_trees, bool(needs & {"source", "links"})
            )
        ids, lines, columns = found["ids"], _Lines(block, found["numbers"]), scores["layout"]
        steps = np.diff(ids, prepend=last_id)
        if len(jumps := np.flatnonzero((steps < 0) | (steps > 1))):
            due = ids[jumps[0]] - steps[jumps[0]] + 1
            message = f"found sentence {ids[jumps[0]]} where {due} is due; list every sentence, in order from 0"
            raise lines.error(int(jumps[0]), message)
        last_id = ids[-1]
        if source is not None:
            lines.refuse(ids >= len(source), f"the source has only {len(source)} sentences; give the matching one")
        layout = {names[name]: len(list(run)) for name, run in groupby(columns.tolist())}
        if sum(layout.values()) != len(columns):
            raise lines.error(0, "a dense feature appears twice; give each its own name")

        text = Sentences(symbols=symbols, **words)
        batch = Translations(text, ids, Trees(symbols=symbols, **trees) if with_trees else None, None, source)
        has_words, has_links = text.lengths > 0, found["has_links"]
        if parser:
            batch = with_parses(batch, parser)
            has_links = has_links & (found["has_tree"] | (parser.tokenizer == "none"))  # they count the list's tokens
        elif "trees" in needs:
            message = "this candidate has no tree; decode with -n-best-trees, or give --parser"
            lines.refuse(~found["has_tree"] & has_words, message)
        if "links" in needs:
            message = "this candidate has no links; decode with -print-alignment-info-in-n-best, and keep its tokens"
            lines.refuse(~has_links & has_words, message)
        if source is not None and needs & {"source", "links"} and (has_links | ~has_words).all():
            lengths = (text if batch.trees is None else batch.trees).lengths
            aligned = _word_links(Links(**links), source.lengths[ids], lengths, found["has_start"], lines)
            batch = replace(batch, links=aligned)
        yield NBest(
            batch,
            np.append(np.flatnonzero(steps), len(ids)).astype(np.int32),
            layout,
            scores["dense"],
            Sparse(scores["sparse_offsets"], scores["sparse_names"], scores["sparse_values"]),
            names,
            block,
            found["spans"],
        )
    if last_id < 0:
        raise InputError("this n-best list is empty; give one with a candidate for each sentence", file.path)
    if source is not None and last_id + 1 != len(source):
        raise InputError(
            f"has {last_id + 1} sentences, but the source has {len(source)}; give matching files", file.path
        )


def first_layout(file: TextFile) -> dict[str, int]:
    """The dense features of a list that is still to be read."""
    return next(scan_lists(file.start(), frozenset(), None, Symbols())).layout


def stream_nbest(
    path: PathLike,
    needs: Set[str] = frozenset(),
    source: Trees | None = None,
    *,
    format: str | None = None,
    parser: Parser | None = None,
) -> Iterator[NBest]:
    """A list in batches of whole sentences. Trees and links are read, and required, if `needs` names them."""
    file = TextFile(path)
    return scan_lists(as_moses(file, detect_format(file, format, LIST_FORMATS)), needs, source, Symbols(), parser)

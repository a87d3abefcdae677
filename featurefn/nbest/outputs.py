"""Reading one translation per sentence, from any format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from featurefn.io.files import Block, PathLike, TextFile
from featurefn.io.formats import FORMATS, LIST_FORMATS, TEXT_FORMATS, TREE_FORMATS, detect_format
from featurefn.nbest.candidates import NBest, Origin, speller
from featurefn.nbest.lists import first_candidate, open_list, scan_lists, with_parses
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Sentences
from featurefn.trees.conll import ConllBlock, scan_conll_blocks
from featurefn.trees.limits import check_limits
from featurefn.trees.readers import scan_nested_trees, scan_words, word_interner


@dataclass(frozen=True)
class Reading:
    """How to read a file of translations."""

    format: str | None = None
    trees: bool | None = None  # True requires them, False does without, None takes them if the file has them
    parser: Parser | None = None  # gives tokens and trees to the sentences that have no tree
    morphology: bool = False
    option: str = "--format"  # how the user gives the format


def _text(block: Block, origin: Origin, first: int, words: Sentences) -> NBest:
    strings = cache(lambda: speller(block.data.decode().split("\n")))
    return NBest.one_each(origin, first, block.line + np.arange(len(words)), words, lambda rows: strings()(rows))


def _conll(found: ConllBlock, origin: Origin, first: int, reading: Reading) -> NBest:
    strings = cache(lambda: speller([sentence.surface for sentence in found.sentences()]))
    if reading.trees and not reading.parser:
        found.require_heads()
    check_limits(found.trees, found.block, found.lines)
    trees = found.trees if found.is_parsed.all() else None
    lines = found.block.line + found.lines
    return NBest.one_each(origin, first, lines, found.trees.plain, lambda rows: strings()(rows), trees=trees)


def _one_each(file: TextFile, format: str, reading: Reading, symbols: Symbols) -> Iterator[NBest]:
    origin = Origin(file.path, format, format in TEXT_FORMATS, format in ("moses", "xml", "brackets"))
    first = 0
    if format == "conll":
        for found in scan_conll_blocks(file, symbols, reading.morphology):
            yield _conll(found, origin, first, reading)
            first += len(found.trees)
        return
    interner = word_interner(symbols, format)
    for block in file.blocks():
        if format in TEXT_FORMATS:
            batch = _text(block, origin, first, scan_words(block, symbols, interner))
        else:
            trees = scan_nested_trees(block, symbols, interner, format)
            check_limits(trees, block)
            batch = NBest.of_trees(origin, first, block.line + np.arange(len(trees)), trees)
        yield batch
        first += len(batch)


def _first_lines(file: TextFile, format: str, reading: Reading, symbols: Symbols) -> Iterator[NBest]:
    lists = open_list(file, format)
    first = first_candidate(lists, file.path)
    needs_trees = bool(first.given.tree[0]) if reading.trees is None else reading.trees
    needs = {"any trees"} if reading.parser else {"trees"} if needs_trees else set()
    return (batch.firsts() for batch in scan_lists(lists, needs, None, symbols))


def scan_output(file: TextFile, format: str, reading: Reading, symbols: Symbols) -> Iterator[NBest]:
    for batch in (_first_lines if format in LIST_FORMATS else _one_each)(file, format, reading, symbols):
        if len(batch):
            yield with_parses(batch, reading.parser) if reading.parser else batch


def output_format(file: TextFile, reading: Reading) -> str:
    allowed = (*TREE_FORMATS, *LIST_FORMATS) if reading.trees and not reading.parser else FORMATS
    return detect_format(file, reading.format, allowed, reading.option)


def stream_output(path: PathLike, reading: Reading | None = None, symbols: Symbols | None = None) -> Iterator[NBest]:
    """Batches from trees, plain text, or the first line per sentence of an n-best list."""
    file = TextFile(path)
    reading = reading or Reading()
    return scan_output(file, output_format(file, reading), reading, symbols or Symbols())

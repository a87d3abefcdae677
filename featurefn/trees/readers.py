"""Reading trees and plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cython_ext.scan.conll import scan_conll
from cython_ext.scan.nested import scan_nested
from cython_ext.scan.tokens import Interner, scan_text
from cython_ext.trees.shape import find_fault
from featurefn.errors import InputError
from featurefn.io.files import Block, PathLike, TextFile, as_paths
from featurefn.io.formats import TREE_FORMATS, detect_format
from featurefn.symbols import Symbols
from featurefn.trees.columns import Sentences, Trees

_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t]*\n", re.DOTALL)


def _after_last_blank_line(data: bytes) -> int:
    match = _TO_LAST_BLANK_LINE.match(data)
    return match.end() if match else 0


def _conll_trees(block: Block, symbols: Symbols, interner: Interner, morphology: bool) -> Trees:
    with block.located():
        columns, lines = scan_conll(block.data, interner, morphology)
    offsets, heads = columns["offsets"], columns["heads"]
    if (word := find_fault(offsets, heads)) >= 0:
        length = np.diff(offsets)[np.searchsorted(offsets, word, "right") - 1]
        finding = (
            f"head {heads[word] + 1} is outside this {length}-word sentence; give a word's number, or 0"
            if heads[word] >= length
            else f"{symbols[columns['words'][word]]!r} is on a cycle of heads; every word must lead to head 0"
        )
        raise InputError(finding, block.path, block.line + lines[word])
    return Trees.from_heads(symbols, **columns)


def scan_trees(file: TextFile, format: str, symbols: Symbols, morphology: bool = False) -> Iterator[Trees]:
    interner = Interner(symbols.add if format == "conll" else symbols.add_escaped)
    for block in file.blocks(_after_last_blank_line if format == "conll" else len):
        if format == "conll":
            yield _conll_trees(block, symbols, interner, morphology)
            continue
        with block.located():
            trees = Trees(symbols=symbols, **scan_nested(block.data, interner, format == "xml"))
        unset = np.zeros_like(trees.words)
        yield replace(trees, lemmas=unset, feats=unset, upos=unset) if morphology else trees


def scan_sentences(file: TextFile, symbols: Symbols) -> Iterator[Sentences]:
    interner = Interner(symbols.add_escaped)
    for block in file.blocks():
        yield Sentences(symbols=symbols, **scan_text(block.data, interner))


def stream_trees(
    path: PathLike, format: str | None = None, *, symbols: Symbols | None = None, morphology: bool = False
) -> Iterator[Trees]:
    """The trees of a file in batches, which share their symbols.

    `format` is "conll" (-U or -X), "xml" or "brackets"; by default the content tells. With `morphology`,
    the `lemmas`, `feats` and `upos` columns are filled too.
    """
    file = TextFile(path)
    return scan_trees(file, detect_format(file, format, TREE_FORMATS), symbols or Symbols(), morphology)


def read_trees(
    paths: PathLike | Sequence[PathLike],
    format: str | None = None,
    *,
    symbols: Symbols | None = None,
    morphology: bool = False,
) -> Trees:
    """All the trees of one or more files. The options are those of `stream_trees`."""
    symbols = symbols or Symbols()
    parts = [
        trees
        for path in as_paths(paths)
        for trees in stream_trees(path, format, symbols=symbols, morphology=morphology)
    ]
    return Trees.join(parts or [parse_brackets("", symbols)])


def read_text(paths: Sequence[PathLike], format: str | None = None) -> Sentences:
    """The sentences of some files of tokenised text or trees: `Trees`, with morphology, if all have trees."""
    symbols = Symbols()
    parts: list[Sentences] = []
    for file in map(TextFile, paths):
        found = detect_format(file, format, (*TREE_FORMATS, "text"))
        parts += scan_sentences(file, symbols) if found == "text" else scan_trees(file, found, symbols, True)
    if trees := [part for part in parts if isinstance(part, Trees)]:
        parts = [Trees.join(trees)] if len(trees) == len(parts) else [part.plain for part in parts]
    return Sentences.join(parts or [Sentences.from_tokens([])])


def parse_brackets(text: str, symbols: Symbols | None = None) -> Trees:
    """The trees of a string, one per line: `[sent [root [subj [NN owls]] [VB hoot]]]`."""
    symbols, block = symbols or Symbols(), Block("<string>", 1, text.encode())
    with block.located():
        return Trees(symbols=symbols, **scan_nested(block.data, Interner(symbols.add_escaped), False))

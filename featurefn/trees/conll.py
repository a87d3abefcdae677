"""CoNLL files: their trees, and what else they hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from cython_ext.scan.conll import NO_HEAD, scan_conll
from cython_ext.scan.tokens import Interner
from cython_ext.trees.shape import find_fault
from featurefn.arrays import Flags, Ints, sum_ragged
from featurefn.errors import InputError
from featurefn.io.files import Block, TextFile
from featurefn.symbols import Symbols
from featurefn.trees.columns import Trees

FIELDS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, HEAD, DEPS, MISC = map(FIELDS.index, ("ID", "FORM", "HEAD", "DEPS", "MISC"))
NO_WORDS = "# no words"  # stands for an empty sentence, which CoNLL has no way to write

_HEADER = re.compile(rb"\s*+(?:#.*\n\s*)*?# *global\.columns *=(.*)")
_HEADER_LINE = re.compile(r"# *global\.columns")
_TEXT_LINE = re.compile(r"# *text *=(.*)")
_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t]*\n", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    """The columns that CoNLL-U Plus's `global.columns` declares; none in other files."""

    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, file: TextFile) -> Self:
        if not (header := _HEADER.match(file.head)):
            return cls()
        names = tuple(header[1].decode().split())
        if "ID" not in names or "FORM" not in names:
            line = file.head.count(b"\n", 0, header.end()) + 1
            raise InputError("global.columns lacks ID or FORM; name both", file.path, line)
        return cls(names)

    @property
    def places(self) -> list[int]:
        return [self.names.index(field) if field in self.names else -1 for field in FIELDS]

    def fields(self, line: str) -> list[str]:
        """The ten usual ones."""
        columns = [column.strip(" ") for column in line.split("\t")] if "\t" in line else re.split(" +", line)
        if self.names:
            return [columns[place] if place >= 0 else "_" for place in self.places]
        return columns + ["_"] * (len(FIELDS) - len(columns))


@dataclass(frozen=True)
class Sentence:
    """As the file has it: with its multiword ranges and empty nodes."""

    comments: list[str]
    rows: list[list[str]]

    @property
    def surface(self) -> str:
        """The text before it was tokenised: `# text`, or what ranges and SpaceAfter tell."""
        if given := next(filter(None, map(_TEXT_LINE.match, self.comments)), None):
            return given[1].strip()
        parts: list[str] = []
        covered = 0  # the last word of the latest range
        for row in self.rows:
            first, _, last = row[ID].partition("-")
            if first.isdecimal() and int(first) > covered:
                covered = int(last) if last.isdecimal() else covered
                parts += row[FORM], "" if "SpaceAfter=No" in row[MISC].split("|") else " "
        return "".join(parts[:-1])

    def spelled(self, format: str) -> str:
        """Its lines as "conllu", or as "conllx", which has only words and their first eight columns."""
        words = [row for row in self.rows if row[ID].isdecimal()]
        is_projective = all(row[DEPS].isdecimal() and row[MISC] != "_" for row in words)
        for row in words:
            if is_projective:
                row[HEAD:DEPS] = row[DEPS:]
            if format == "conllx" or row[DEPS].isdecimal():
                row[DEPS:] = "_", "_"
        if format == "conllx":
            lines = ["\t".join(row) for row in words] or [NO_WORDS]
        else:
            lines = [*self.comments, *map("\t".join, self.rows)]
        return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True)
class ConllBlock:
    """The sentences of a block. One that no parser has seen has all its words as roots."""

    block: Block
    layout: Layout
    trees: Trees
    is_parsed: Flags
    word_lines: Ints  # within the block
    last_lines: Ints

    @property
    def lines(self) -> Ints:
        """Within the block, where each sentence's words start."""
        firsts = np.append(self.word_lines, np.int32(0))[self.trees.offsets[:-1]]
        return np.where(self.trees.lengths > 0, firsts, self.last_lines)

    def require_heads(self) -> None:
        if not self.is_parsed.all():
            finding = "this sentence has no tree, since its heads are missing or only fill the column"
            raise self.block.error(self.lines[self.is_parsed.argmin()], f"{finding}; parse the text first")

    def sentences(self) -> Iterator[Sentence]:
        lines = [line.strip(" \t") for line in self.block.data.decode().split("\n")]
        for before, last in pairwise([-1, *self.last_lines.tolist()]):
            own = list(filter(None, lines[before + 1 : last + 1]))
            comments = [line for line in own if line[0] == "#" and not _HEADER_LINE.match(line)]
            yield Sentence(comments, [self.layout.fields(line) for line in own if line[0] != "#"])


def _after_last_blank_line(data: bytes) -> int:
    match = _TO_LAST_BLANK_LINE.match(data)
    return match.end() if match else 0


def _are_parsed(offsets: Ints, heads: Ints, is_unlabelled: Flags) -> Flags:
    """Not if heads are missing, nor if they are what tools write when no parser ran: unlabelled, and each either 0 or
    the word before. In an unlabelled treebank, such a tree is chance."""
    lengths = np.diff(offsets)
    if heads.min(initial=0) > NO_HEAD and not is_unlabelled.any():
        return np.ones(len(lengths), bool)
    before = np.arange(len(heads)) - offsets[:-1].repeat(lengths) - 1
    is_bare = (sum_ragged(offsets, is_unlabelled) == lengths) & (lengths > 1)
    is_filler = is_bare & (sum_ragged(offsets, (heads == before) | (heads < 0)) == lengths)
    is_headless = sum_ragged(offsets, heads == NO_HEAD) > 0
    return np.asarray(~is_headless & ~(is_filler & (is_filler == is_bare).all()))


def _check_heads(block: Block, symbols: Symbols, columns: dict[str, Ints], lines: Ints) -> None:
    offsets = columns["offsets"]
    heads = columns["heads"]
    if (word := find_fault(offsets, heads)) < 0:
        return
    length = np.diff(offsets)[np.searchsorted(offsets, word, "right") - 1]
    if heads[word] == NO_HEAD:
        finding = "the head '_' is not a word number, though others of its sentence are; give one, or 0"
    elif heads[word] >= length:
        finding = f"head {heads[word] + 1} is outside this {length}-word sentence; give a word's number, or 0"
    else:
        finding = f"{symbols[columns['words'][word]]!r} is on a cycle of heads; every word must lead to head 0"
    raise block.error(lines[word], finding)


def scan_conll_blocks(file: TextFile, symbols: Symbols, morphology: bool = False) -> Iterator[ConllBlock]:
    interner = Interner(symbols.add)
    layout = Layout.of(file)
    for block in file.blocks(_after_last_blank_line):
        with block.located():
            columns, lines, last_lines = scan_conll(block.data, interner, morphology, layout.places, len(layout.names))
        offsets = columns["offsets"]
        heads = columns["heads"]
        is_parsed = _are_parsed(offsets, heads, columns["labels"] == symbols.find("_"))
        if not is_parsed.all():
            lengths = np.diff(offsets)
            heads[(sum_ragged(offsets, heads == NO_HEAD) == lengths).repeat(lengths)] = -1
        _check_heads(block, symbols, columns, lines)
        yield ConllBlock(block, layout, Trees.from_heads(symbols, **columns), is_parsed, lines, last_lines)

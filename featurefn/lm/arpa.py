"""The ARPA format for n-gram models, read as KenLM reads it. Its numbers are base-10 logs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cython_ext.lm.contexts import lacking_context
from cython_ext.lm.ngrams import HIGHEST_ORDER
from cython_ext.scan.arpa import scan_entries
from cython_ext.scan.tokens import Interner, ScanError, count_lines
from featurefn.errors import InputError
from featurefn.io.files import Block, PathLike, TextFile
from featurefn.io.output import write_aside
from featurefn.lm.framing import END, RESERVED, START
from featurefn.lm.ngram import Entries, NGramModel
from featurefn.lm.spelling import Spellings, moses_spellings

LN10 = math.log(10)

_HEADER = re.compile(rb"\n\\(data\\|end\\|\d{1,9}-grams:)[ \t]*(?=\n)")
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,19})\b")
_IRSTLM = re.compile(rb"\s*([iq]ARPA)\b")
_MISSING_UNKNOWN = -100  # what KenLM gives <unk> in a model that does not list it
_WRITTEN = 65536  # entries at a time


def _sections(file: TextFile) -> Iterator[tuple[bytes, Block]]:
    """Parts of the file, each with the header that it stands under."""
    header = b""
    for block in file.blocks():
        first, *rest = _HEADER.split(b"\n" + block.data)
        line = block.line - 1
        for name, body in [(header, first), *zip(rest[::2], rest[1::2], strict=True)]:
            header = name
            yield header, replace(block, line=line, data=body)
            line += count_lines(body) + 1


def _filled_lines(block: Block) -> Iterator[tuple[int, bytes]]:
    return ((number, line.strip()) for number, line in enumerate(block.data.split(b"\n"), block.line) if line.strip())


class _Reader:
    """Collects the sections of one file."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.words = list(RESERVED)
        self.declared: list[int] = []  # the number of n-grams of each order
        self.parts: list[list[Entries]] = []  # of each order so far
        self.has_ended = False
        self._ids = {"<UNK>": 0} | {word: index for index, word in enumerate(RESERVED)}
        self._interner = Interner(self._number)

    def _number(self, word: str) -> int:
        """The interner asks once for each spelling."""
        if word in self._ids:
            return self._ids[word]
        if len(self.parts) > 1:
            raise ScanError(f"the word {word!r} is not among the 1-grams; list every word there")
        self.words.append(word)
        return len(self.words) - 1

    def read(self, header: bytes, block: Block) -> None:
        if self.has_ended and header != b"end\\":
            raise InputError("a section follows \\end\\; give a file with one model", self.path, block.line)
        if header == b"data\\":
            self._read_counts(block)
        elif header == b"end\\":
            self.has_ended = True
            for line, _ in _filled_lines(block):
                raise InputError("text follows \\end\\; remove it", self.path, line)
        elif header:
            self._read_entries(int(header.partition(b"-")[0]), block)

    def _read_counts(self, block: Block) -> None:
        for line, text in _filled_lines(block):
            order = len(self.declared) + 1
            count = _COUNT.match(text)
            if not count or int(count[1]) != order:
                raise InputError(f"this is not the count of {order}-grams; write ngram {order}=N", self.path, line)
            self.declared.append(int(count[2]))

    def _read_entries(self, order: int, block: Block) -> None:
        if not 1 <= order <= min(len(self.declared), HIGHEST_ORDER):
            raise InputError(f"{order}-grams are not declared, or beyond order {HIGHEST_ORDER}", self.path, block.line)
        if order == len(self.parts) + 1:
            self.parts.append([])
        if order != len(self.parts):
            raise InputError(f"{order}-grams are out of turn; list each order after the last", self.path, block.line)
        with block.located():
            entries = scan_entries(block.data, self._interner, order, 1 < order == len(self.declared))
        self.parts[-1].append(Entries(*entries))

    def orders(self) -> list[Entries]:
        """As the file lists them."""
        if not self.declared:
            raise InputError("is neither a featurefn model nor an ARPA file, which has a \\data\\ section", self.path)
        found = [sum(len(entries.words) for entries in parts) for parts in self.parts]
        if found != self.declared or not self.has_ended:
            finding = f"declares {self.declared} n-grams and holds {found}"
            raise InputError(f"{finding}; give a whole ARPA file, with its \\end\\", self.path)
        return [Entries(*map(np.vstack, zip(*parts, strict=True))) for parts in self.parts]


def _unigrams(listed: Entries, path: PathLike) -> Entries:
    """One for each word. Of a repeated word KenLM takes the first, but of <unk> and <UNK> the last."""
    ids = listed.words[:, 0]
    for marker in START, END:
        if RESERVED.index(marker) not in ids:
            raise InputError(f"has no 1-gram {marker}; give a model that was trained with sentence markers", path)
    words, first = np.unique(np.append(ids, np.int32(0)), return_index=True)
    values = np.vstack([listed.values, np.array([_MISSING_UNKNOWN, 0], np.float32)])[first]
    if (ids == 0).any():
        values[0] = listed.values[ids == 0][-1]
    return Entries(words[:, None], values)


def _reachable(listed: Entries, lists_unknown: bool) -> Entries:
    """Those that KenLM can find in a sentence, reversed so that the first of a repeated n-gram counts.

    It finds none with <s> after the first word, such as IRSTLM's `<s> <s>`, though a search that pads with <s> would.
    The same holds for <unk> if that is not a 1-gram.
    """
    words = listed.words.ravel()
    starts_only = words == RESERVED.index(START)
    if not lists_unknown:
        starts_only |= words == 0
    rows, columns = np.divmod(np.flatnonzero(starts_only), listed.words.shape[1])
    kept = np.delete(np.arange(len(listed.words)), rows[columns > 0])[::-1]
    return Entries(listed.words.take(kept, axis=0), listed.values.take(kept, axis=0))


def _check_contexts(model: NGramModel, orders: Sequence[Entries], path: PathLike) -> None:
    for entries in orders[2:]:
        if (row := lacking_context(model.table, entries.words)) >= 0:
            *context, last = (model.vocabulary.strings[word] for word in entries.words[row])
            finding = f"lists {' '.join([*context, last])!r} but not its context {' '.join(context)!r}"
            raise InputError(f"{finding}; prune the model so that contexts stay", path)


def read_arpa(path: PathLike) -> NGramModel:
    file = TextFile(path)
    if foreign := _IRSTLM.match(file.head):
        raise InputError(f"is IRSTLM's {foreign[1].decode()}, not ARPA; convert it with compile-lm --text=yes", path)
    reader = _Reader(path)
    for header, block in _sections(file):
        reader.read(header, block)
    unigrams, *longer = reader.orders()
    reader.parts.clear()
    orders = [_unigrams(unigrams, path), *(_reachable(entries, 0 in unigrams.words) for entries in longer)]
    del longer
    with np.errstate(over="ignore"):
        for entries in orders:
            np.multiply(entries.values, np.float32(LN10), out=entries.values)
    model = NGramModel.from_entries(Spellings(reader.words), orders)
    _check_contexts(model, orders, path)
    return model


def write_arpa(model: NGramModel, path: PathLike) -> None:
    words = np.array([word.encode() for word in moses_spellings(model.vocabulary.strings)], object)
    orders = model.entries()
    with write_aside(path) as file:
        file.write(b"\\data\\\n")
        for order, entries in enumerate(orders, 1):
            file.write(b"ngram %d=%d\n" % (order, len(entries.words)))
        for order, entries in enumerate(orders, 1):
            file.write(b"\n\\%d-grams:\n" % order)
            backoffs = int(order < len(orders))
            line = b"%.7g\t" + b" ".join([b"%b"] * order) + b"\t%.7g" * backoffs + b"\n"
            for start in range(0, len(entries.words), _WRITTEN):
                ids = entries.words[start : start + _WRITTEN]
                values = entries.values[start : start + _WRITTEN] / LN10
                fields = np.hstack([values[:, :1], words[ids], values[:, 1 : 1 + backoffs]])
                file.write(line * len(fields) % tuple(fields.ravel()))
        file.write(b"\n\\end\\\n")

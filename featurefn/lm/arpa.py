"""The ARPA format for n-gram models. Its numbers are base-10 logs, and its words are escaped as in Moses."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cython_ext.lm.ngrams import HIGHEST_ORDER
from cython_ext.scan.arpa import scan_entries
from cython_ext.scan.tokens import Interner, count_lines
from featurefn.errors import InputError
from featurefn.io.escaping import escape
from featurefn.io.files import Block, PathLike, TextFile
from featurefn.io.output import write_aside
from featurefn.lm.framing import RESERVED
from featurefn.lm.ngram import Entries, NGramModel
from featurefn.symbols import Symbols, Vocabulary

LN10 = math.log(10)

_HEADER = re.compile(rb"\n\\(data\\|end\\|\d+-grams:)[ \t]*(?=\n)")
_MISSING_UNKNOWN = -100  # what KenLM gives <unk> in a model that does not list it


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


def read_arpa(path: PathLike) -> NGramModel:
    symbols, ended = Symbols(), False
    symbols.add_all(RESERVED)
    interner, declared = Interner(symbols.add_escaped), []
    parts: dict[int, list[Entries]] = {}
    for header, block in _sections(TextFile(path)):
        if header == b"data\\":
            declared += [int(count) for count in re.findall(rb"ngram +\d+ *= *(\d+)", block.data)]
        elif header == b"end\\":
            ended = True
        elif header:
            order = int(header.partition(b"-")[0])
            if not 1 <= order <= min(len(declared), HIGHEST_ORDER):
                raise InputError(f"{order}-grams are not declared, or beyond order {HIGHEST_ORDER}", path, block.line)
            with block.located():
                parts.setdefault(order, []).append(Entries(*scan_entries(block.data, interner, order)))
    found = [sum(len(part.words) for part in parts.get(order, ())) for order in range(1, len(declared) + 1)]
    if found != declared or len(parts) != len(declared) or not parts or not ended:
        raise InputError(
            f"declares {declared} n-grams and holds {found}; give a whole ARPA file, with its \\end\\", path
        )
    # Every word gets a unigram. Those that the file lists come later, and so replace these.
    defaults = np.tile(np.array([_MISSING_UNKNOWN, 0], np.float32), (len(symbols) - 1, 1))
    parts[1].insert(0, Entries(np.arange(1, len(symbols), dtype=np.int32)[:, None], defaults))
    orders = [
        Entries(np.vstack([p.words for p in parts[n]]) - 1, np.vstack([p.values for p in parts[n]]) * np.float32(LN10))
        for n in sorted(parts)
    ]
    return NGramModel.from_entries(Vocabulary(symbols.strings[1:]), orders)


def write_arpa(model: NGramModel, path: PathLike) -> None:
    words = np.array([(w if w in RESERVED else escape(w)).encode() for w in model.vocabulary.strings], object)
    orders = model.entries()
    with write_aside(path) as file:
        file.write(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % (n, len(e.words)) for n, e in enumerate(orders, 1)))
        for order, entries in enumerate(orders, 1):
            file.write(b"\n\\%d-grams:\n" % order)
            backoffs = int(order < len(orders))
            line = b"%.7g\t" + b" ".join([b"%b"] * order) + b"\t%.7g" * backoffs + b"\n"
            for start in range(0, len(entries.words), 65536):
                ids, values = entries.words[start : start + 65536], entries.values[start : start + 65536] / LN10
                cells = np.hstack([values[:, :1], words[ids], values[:, 1 : 1 + backoffs]])
                file.write(line * len(cells) % tuple(cells.ravel()))
        file.write(b"\n\\end\\\n")

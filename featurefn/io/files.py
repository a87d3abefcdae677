"""Reading text in blocks. Any file may be compressed; `-` is stdin."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice

from xopen import xopen

from cython_ext.scan.tokens import ScanError, count_lines
from featurefn.errors import InputError

PathLike = str | os.PathLike[str]

BLOCK_SIZE = 1_500_000  # characters
LONGEST_LINE = 1 << 22
LARGEST_BLOCK = 1 << 27  # bytes that must be read as one: a sentence's candidates, or CoNLL with no blank line


def as_paths(paths: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Names the file in the errors of opening and decompressing it."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # each decompressor has an error class of its own
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}); check the path, and that the file is whole", path) from None


@dataclass(frozen=True)
class Block:
    """Whole lines of a file, as UTF-8."""

    path: str
    line: int  # the number of the first
    data: bytes

    @contextmanager
    def located(self) -> Iterator[None]:
        """Turns a scanner's error into one that names the file and the line."""
        try:
            yield
        except ScanError as error:
            raise InputError(str(error), self.path, self.line + error.line) from None


def _joined(lines: Iterator[str]) -> Iterator[bytes]:
    while some := list(islice(lines, 10_000)):
        yield "\n".join([*some, ""]).encode(errors="replace")


class TextFile:
    """A text file that is read once. `head` is its start, from which a reader tells the format.

    If `lines` are given, they stand for its content.
    """

    def __init__(self, path: PathLike, lines: Iterator[str] | None = None) -> None:
        self.path = os.fspath(path)
        self._pieces = self._read() if lines is None else _joined(lines)
        self.head = next(self._pieces, b"")

    def _read(self) -> Iterator[bytes]:
        line = 1
        with reading(self.path), xopen(self.path, encoding="utf-8-sig", errors="surrogateescape", threads=0) as f:
            while text := f.read(BLOCK_SIZE) + (rest := f.readline(LONGEST_LINE)):
                if len(text) - text.rfind("\n", 0, len(text) - len(rest)) > LONGEST_LINE:
                    message = f"this line has over {LONGEST_LINE:,} characters; write a sentence per line"
                    raise InputError(message, self.path, line + text.count("\n", 0, -1))
                if "\ufeff" in text:  # joined files carry byte-order marks inside
                    text = text.replace("\n\ufeff", "\n").removeprefix("\ufeff")
                try:
                    data = text.encode()
                except UnicodeEncodeError as error:
                    line += text.count("\n", 0, error.start)
                    raise InputError("this is not UTF-8 text; save the file as UTF-8", self.path, line) from None
                if (zero := data.find(0)) >= 0:
                    message = "this is not UTF-8 text, since it holds a zero byte; save the file as UTF-8"
                    raise InputError(message, self.path, line + data.count(b"\n", 0, zero))
                line += count_lines(data)
                yield data if data.endswith(b"\n") else data + b"\n"

    def start(self) -> TextFile:
        """A file of this one's first line that is not blank, with the same line numbers."""
        first = copy.copy(self)
        blank = len(self.head) - len(self.head.lstrip())
        first.head, first._pieces = self.head[: self.head.find(b"\n", blank) + 1], iter(())
        return first

    def blocks(self, last_cut: Callable[[bytes], int] = len) -> Iterator[Block]:
        """The file in blocks. `last_cut` says where in some whole lines a block may last end."""
        line, held = 1, self.head
        for piece in chain(self._pieces, [b""]):
            cut = last_cut(held) if piece else len(held)
            if cut:
                block = Block(self.path, line, held[:cut])
                yield block
                line += count_lines(block.data)
            elif len(held) > LARGEST_BLOCK:
                message = (
                    f"one sentence runs on for {LARGEST_BLOCK >> 20} MB; end it with a blank line, or shorten its list"
                )
                raise InputError(message, self.path, line)
            held = held[cut:] + piece

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without the line end."""
        for block in self.blocks():
            yield from enumerate(block.data.decode().split("\n")[:-1], block.line)

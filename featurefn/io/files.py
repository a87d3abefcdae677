"""Reading text in blocks. Any file may be compressed; `-` is stdin."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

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
    hint: str = ""  # ends each message about it

    def error(self, line: int, message: str) -> InputError:
        """`line` counts from 0 within the block."""
        return InputError(message + self.hint, self.path, self.line + int(line))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Turns a scanner's error into one that names the file and the line."""
        try:
            yield
        except ScanError as error:
            raise self.error(error.line, str(error)) from None


class TextFile:
    """A text file that is read once. `head` is its start, from which a reader tells the format.

    With `by_line`, nothing is read ahead, so that a program on the other side of a pipe can wait for each answer.
    """

    def __init__(self, path: PathLike, by_line: bool = False) -> None:
        self.path = os.fspath(path)
        self.hint = ""
        self._by_line = by_line
        self._parts = self._read()
        self.head = next(self._parts, b"")

    def _read(self) -> Iterator[bytes]:
        size = 0 if self._by_line else BLOCK_SIZE
        line = 1
        with (
            reading(self.path),
            xopen(self.path, encoding="utf-8-sig", errors="surrogateescape", newline="\n", threads=0) as file,
        ):
            while text := file.read(size) + (rest := file.readline(LONGEST_LINE)):
                if len(text) - text.rfind("\n", 0, len(text) - len(rest)) > LONGEST_LINE:
                    message = f"this line has over {LONGEST_LINE:,} characters; write a sentence per line"
                    raise InputError(message, self.path, line + text.count("\n", 0, -1))
                if "\r" in text:
                    text = self._without_returns(text, is_whole=line == 1 and "\n" not in text)
                data = self._encoded(text, line)
                line += count_lines(data)
                yield data if data.endswith(b"\n") else data + b"\n"

    def _without_returns(self, text: str, is_whole: bool) -> str:
        """Only a line feed ends a line, as for `wc -l` and sacreBLEU. Inside one, a carriage return is a space."""
        if is_whole and text.endswith("\r"):  # as old Macs end all lines
            return text.replace("\r", "\n")
        if is_whole:
            message = "this file has carriage returns and no line feed; save it with Unix or Windows line ends"
            raise InputError(message, self.path, 1)
        return text.replace("\r\n", "\n").replace("\r", " ")

    def _encoded(self, text: str, line: int) -> bytes:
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
        return data

    def read_on(self) -> bool:
        """Adds to `head`, for a reader that cannot tell the format yet. False at the end of the file."""
        part = next(self._parts, b"")
        self.head += part
        return bool(part)

    def blocks(self, last_cut: Callable[[bytes], int] = len) -> Iterator[Block]:
        """The file in blocks. `last_cut` says where in some whole lines a block may last end."""
        line = 1
        held = self.head
        while held:
            # Reading ahead shows whether these are the last lines, which then make one block.
            ahead = b"" if self._by_line else next(self._parts, b"")
            cut = last_cut(held) if ahead or self._by_line else len(held)
            if self._by_line and not cut and not (ahead := next(self._parts, b"")):
                cut = len(held)
            if cut:
                block = Block(self.path, line, held[:cut], self.hint)
                yield block
                line += count_lines(block.data)
            elif len(held) > LARGEST_BLOCK:
                remedy = "end it with a blank line, or shorten its list"
                raise InputError(f"one sentence runs on for {LARGEST_BLOCK >> 20} MB; {remedy}", self.path, line)
            held = held[cut:] + ahead or next(self._parts, b"")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without the line end."""
        for block in self.blocks():
            yield from enumerate(block.data.decode().split("\n")[:-1], block.line)

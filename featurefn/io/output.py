"""Writing files whole. The suffix chooses compression; `-` is stdout."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from featurefn.errors import InputError
from featurefn.io.files import PathLike

_MOST_LINKS = 40  # in a chain, as in Linux


def _descriptor(path: PathLike) -> int | None:
    """The open file that a name such as `-`, /dev/stdout or /dev/fd/3 stands for, through any links."""
    if os.fspath(path) == "-":
        return 1
    name = Path(path).absolute()
    for _ in range(_MOST_LINKS):
        if name.name.isdecimal() and name.parent.resolve() == Path("/dev/fd").resolve():
            return int(name.name)
        if not name.is_symlink():
            break
        name = name.parent / name.readlink()
    return None


def is_stream(path: PathLike) -> bool:
    """Whether this output is written through, not replaced: an open file, a pipe or a device."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _identity(path: PathLike, standard: int) -> object:
    """Equal for all names of one regular file, whether it exists or not."""
    try:
        status = os.stat(standard if os.fspath(path) == "-" else path)
    except OSError:
        return Path(path).resolve()
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else object()


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuses, before the work starts, an output that cannot be written or is also an input."""
    if os.fspath(path) == "-":
        return
    if _identity(path, 1) in (_identity(source, 0) for source in inputs if source is not None):
        raise InputError("this output is also an input; choose another name", path)
    if _descriptor(path) is not None:
        return
    target = Path(path).resolve()
    needed = [target] if is_stream(target) else [target.parent, *[target] * target.exists()]
    if target.is_dir() or not target.parent.is_dir() or not all(os.access(name, os.W_OK) for name in needed):
        raise InputError("cannot be written; name a file in a folder that exists and is writable", path)


def _open_stream(path: PathLike) -> BinaryIO:
    """An open file keeps its place, so that a log that is being appended to loses nothing."""
    sys.stdout.flush()
    descriptor = _descriptor(path)
    return xopen(path, "wb", threads=0) if descriptor is None else open(descriptor, "wb", closefd=False)


@contextmanager
def write_aside(path: PathLike, by_line: bool = False) -> Iterator[BinaryIO]:
    """A file whose content reaches `path` only if the block succeeds. With `by_line`, a stream is not held back: it
    gets what is flushed at once."""
    if not is_stream(path):
        final = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=final.parent, prefix=".partial-") as folder:
            aside = Path(folder, Path(path).name)
            with xopen(aside, "wb", threads=0) as file:
                yield file
            if final.exists():
                shutil.copymode(final, aside)
            aside.replace(final)
    elif by_line:
        with _open_stream(path) as stream:
            yield stream
    else:
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            with _open_stream(path) as stream:
                shutil.copyfileobj(spool, stream)


def write_lines(path: PathLike, lines: Iterable[str], by_line: bool = False) -> None:
    """As UTF-8. A file's name among them may not be text; its odd bytes are then spelled out."""
    with write_aside(path, by_line) as file:
        for line in lines:
            file.write(f"{line}\n".encode(errors="backslashreplace"))
            if by_line:
                file.flush()

"""Writing files whole. The suffix chooses compression; `-` is stdout."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from featurefn.errors import InputError
from featurefn.io.files import PathLike


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuses, before the work starts, an output that cannot be written or is also an input."""
    if os.fspath(path) == "-":
        return
    target = Path(path).resolve()
    if any(source is not None and source != "-" and Path(source).resolve() == target for source in inputs):
        raise InputError("this output is also an input; choose another name", path)
    if (
        target.is_dir()
        or not target.parent.is_dir()
        or not os.access(target if target.exists() else target.parent, os.W_OK)
    ):
        raise InputError("cannot be written; name a file in a folder that exists and is writable", path)


@contextmanager
def write_aside(path: PathLike) -> Iterator[BinaryIO]:
    """A file whose content reaches `path` only if the block succeeds. The suffix chooses compression."""
    target = Path(path)
    if os.fspath(path) == "-" or (target.exists() and not target.is_file()):  # a stream cannot be renamed
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            sys.stdout.flush()
            with xopen(path, "wb", threads=0) as stream:
                shutil.copyfileobj(spool, stream)
        return
    final = target.resolve()
    with tempfile.TemporaryDirectory(dir=final.parent, prefix=".partial-") as folder:
        aside = Path(folder, target.name)
        with xopen(aside, "wb", threads=0) as file:
            yield file
        if final.exists():
            shutil.copymode(final, aside)
        aside.replace(final)


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with write_aside(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)

"""Model files: safetensors, with our format version and the model's settings in the header.

From version 2 on, the last array holds checksums: that of the header, then one for each block of the other arrays.
"""

import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple
lazy import hashlib

import numpy as np
from xopen import xopen

from cython_ext.containers.blocks import BLOCK_SIZE, checksums
from featurefn.arrays import Array, as_bytes
from featurefn.errors import InputError
from featurefn.io.files import PathLike, reading
from featurefn.io.output import write_aside
from featurefn.io.shards import Shards
from featurefn.io.stored import DAMAGED, Arrays, FileCopy, Rows

VERSION = 2

_CHECKSUMS = "__checksums__"
_TYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U8": "u1"}
_NAMES = {np.dtype(dtype): name for name, dtype in _TYPES.items()}


@dataclass(frozen=True)
class ModelFile:
    kind: str
    settings: dict[str, Any]
    arrays: Mapping[str, Array]  # from `open_model`, `Arrays`: each is read when it is first looked up
    path: PathLike | None = None  # that it was read from

    def save(self, path: PathLike) -> None:
        save_model(path, self.kind, self.settings, self.arrays)


def _header(kind: str, settings: dict[str, Any], arrays: Mapping[str, Array | Shards]) -> bytes:
    """With its length before it."""
    own = json.dumps({"version": VERSION, "kind": kind, "settings": settings})
    entries: dict[str, Any] = {"__metadata__": {"featurefn": own}}
    end = 0
    for name, array in arrays.items():
        start = end
        end += math.prod(array.shape) * array.dtype.itemsize
        entries[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": (start, end)}
    n_checksums = 1 + math.ceil(end / BLOCK_SIZE)
    entries[_CHECKSUMS] = {"dtype": "U8", "shape": (n_checksums, 4), "data_offsets": (end, end + 4 * n_checksums)}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header


def _whole_blocks(arrays: Iterable[Array | Shards]) -> Iterator[bytes | memoryview]:
    """The bytes of the arrays, cut only between blocks."""
    begun = b""
    for array in arrays:
        for part in array if isinstance(array, Shards) else [array]:
            data = as_bytes(part)
            lacking = BLOCK_SIZE - len(begun)
            begun += data[:lacking]
            if len(begun) == BLOCK_SIZE:
                end = len(data) - (len(data) - lacking) % BLOCK_SIZE
                yield begun
                yield data[lacking:end]
                begun = bytes(data[end:])
    yield begun


def save_model(path: PathLike, kind: str, settings: dict[str, Any], arrays: Mapping[str, Array | Shards]) -> None:
    """Shards are saved end to end, as one array. The safetensors library would hold the whole file in memory."""
    names = sorted(arrays, key=lambda name: (-arrays[name].dtype.itemsize, name))  # so each is aligned
    ordered = {name: arrays[name] for name in names}
    header = _header(kind, settings, ordered)
    sums = [checksums(header, len(header))]
    with write_aside(path) as file:
        file.write(header)
        for data in _whole_blocks(ordered.values()):
            file.write(data)
            sums.append(checksums(data))
        file.write(as_bytes(np.concatenate(sums)))


def is_model(start: bytes) -> bool:
    """Whether these first bytes of a file are those of a model file."""
    return start.startswith(b'{"__metadata__":{"featurefn"', 8)


def stated_kind(start: bytes) -> str:
    """The kind that a model file's first bytes give, unchecked; "" if they give none."""
    found = re.search(rb'\\"kind\\": \\"([^"]*)\\"', start)
    return found[1].decode(errors="replace") if found else ""


def first_bytes(path: PathLike) -> bytes:
    with reading(path), xopen(path, "rb", threads=0) as file:
        return file.read(1024)


@contextmanager
def named_as_damage(path: PathLike) -> Iterator[None]:
    """For a block that uses a file's parts, some of which may be missing or misshapen."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise InputError(f"this model is damaged or cut short ({error}); copy it again", path) from None


class _Header(NamedTuple):
    kind: str
    settings: dict[str, Any]
    entries: dict[str, Any]  # each array's type, shape and place in the data
    text: bytes  # all that comes before the data
    size: int  # of the data, without the checksums
    checksums: Array | None  # of the data's blocks; version 1 has none


def _read_header(file: BinaryIO, path: PathLike) -> _Header:
    file_size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(64)
    if not is_model(start):
        raise InputError("this is not a featurefn model; train one, or import Moses's files", path)
    with named_as_damage(path):
        file.seek(0)
        text = file.read(min(8 + int.from_bytes(start[:8], "little"), file_size))
        entries = json.loads(text[8:])
        own = json.loads(entries.pop("__metadata__")["featurefn"])
        if own["version"] > VERSION:
            raise InputError(
                f"has format version {own['version']}, and this featurefn reads up to {VERSION}; upgrade it", path
            )
        size = max(entry["data_offsets"][1] for entry in entries.values())
        if file_size < len(text) + size:
            raise InputError(f"is cut short: {file_size} of {len(text) + size} bytes; copy it again", path)
        if own["version"] == 1 and _CHECKSUMS not in entries:
            return _Header(own["kind"], own["settings"], entries, text, size, None)
        first, end = entries.pop(_CHECKSUMS)["data_offsets"]
        file.seek(len(text) + max(first, 0))
        sums = np.frombuffer(file.read(end - first), "<u4")
        if sums[0] != checksums(text, len(text))[0]:
            raise InputError(DAMAGED, path)
        return _Header(own["kind"], own["settings"], entries, text, first, sums[1:])


def _seekable(path: PathLike) -> BinaryIO:
    """A plain file itself; the content of a compressed one or of a pipe."""
    with reading(path), xopen(path, "rb", threads=0) as file:
        if isinstance(getattr(file, "raw", None), io.FileIO) and os.fstat(file.fileno()).st_size:
            return open(os.dup(file.fileno()), "rb")
        return io.BytesIO(file.read())


def _arrays(file: BinaryIO, header: _Header, path: PathLike) -> Arrays:
    if isinstance(file, io.BytesIO):
        copy = None
        data = np.frombuffer(file.getvalue(), np.uint8, header.size, len(header.text))
        if header.checksums is not None and not np.array_equal(checksums(data), header.checksums):
            raise InputError(DAMAGED, path)
    else:
        copy = FileCopy(path, file.fileno(), len(header.text), header.size, header.checksums)
        data = copy.data
    arrays = {}
    for name, entry in header.entries.items():
        first, end = entry["data_offsets"]
        if first < 0:
            raise ValueError(f"{name} starts outside the file")
        arrays[name] = Rows(data[first:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"]), copy, first)
    return Arrays(arrays)


@contextmanager
def open_model(path: PathLike, *kinds: str) -> Iterator[ModelFile]:
    """A model file of one of these kinds. Errors within the block are `named_as_damage`."""
    with named_as_damage(path):
        with _seekable(path) as file:
            header = _read_header(file, path)
            if header.kind not in kinds:
                raise InputError(f"this model's kind is {header.kind}; give one of kind {' or '.join(kinds)}", path)
            arrays = _arrays(file, header, path)
        yield ModelFile(header.kind, header.settings, arrays, path)


def content_digest(path: PathLike) -> str:
    """Changes with any part of a file. It takes no time for a model file that has checksums and is not compressed;
    any other file is read."""
    with reading(path), open(path, "rb") as file:
        with suppress(InputError):
            header = _read_header(file, path)
            if header.checksums is not None:
                return hashlib.sha256(header.text + header.checksums.tobytes()).hexdigest()
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()


def pack_strings(strings: Sequence[str]) -> Array:
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(array: Array) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    start = f"{prefix}."
    inner = {name.removeprefix(start): rows for name, rows in Arrays(arrays).rows.items() if name.startswith(start)}
    return Arrays(inner)

"""Model files: safetensors, with our format version and the model's settings in the header."""

import io
import json
import math
import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from xopen import xopen

from featurefn.arrays import Array, as_bytes
from featurefn.errors import InputError
from featurefn.io.files import PathLike, reading
from featurefn.io.output import write_aside
from featurefn.io.shards import Shards

VERSION = 1

_TYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U8": "u1"}
_NAMES = {np.dtype(dtype): name for name, dtype in _TYPES.items()}


@dataclass(frozen=True)
class ModelFile:
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Array]

    def save(self, path: PathLike) -> None:
        save_model(path, self.kind, self.settings, self.arrays)


def save_model(path: PathLike, kind: str, settings: dict[str, Any], arrays: Mapping[str, Array | Shards]) -> None:
    """Shards are saved end to end, as one array. The safetensors library would hold the whole file in memory."""
    own = json.dumps({"version": VERSION, "kind": kind, "settings": settings})
    entries: dict[str, Any] = {"__metadata__": {"featurefn": own}}
    names, end = sorted(arrays, key=lambda name: (-arrays[name].dtype.itemsize, name)), 0  # so each is aligned
    for name in names:
        dtype, shape = arrays[name].dtype, arrays[name].shape
        start, end = end, end + math.prod(shape) * dtype.itemsize
        entries[name] = {"dtype": _NAMES[dtype], "shape": shape, "data_offsets": (start, end)}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with write_aside(path) as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for array in map(arrays.__getitem__, names):
            for part in array if isinstance(array, Shards) else [array]:
                file.write(as_bytes(part))


def is_model(start: bytes) -> bool:
    """Whether these first bytes of a file are those of a model file."""
    return start.startswith(b'{"__metadata__":{"featurefn"', 8)


def first_bytes(path: PathLike) -> bytes:
    with reading(path), xopen(path, "rb", threads=0) as file:
        return file.read(1024)


def _content(path: PathLike) -> bytes | mmap.mmap:
    """A plain file is mapped, so that only the rows in use are ever read."""
    with reading(path), xopen(path, "rb", threads=0) as file:
        if isinstance(getattr(file, "raw", None), io.FileIO) and os.fstat(file.fileno()).st_size:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


@contextmanager
def named_as_damage(path: PathLike) -> Iterator[None]:
    """For a block that uses a file's parts, some of which may be missing or misshapen."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise InputError(f"this model is damaged or cut short ({error}); copy it again", path) from None


@contextmanager
def open_model(path: PathLike, *kinds: str) -> Iterator[ModelFile]:
    """A model file of one of these kinds. Errors within the block are `named_as_damage`."""
    content = _content(path)
    start = 8 + int.from_bytes(content[:8], "little")
    if not is_model(content[:64]):
        raise InputError("this is not a featurefn model; train one, or import Moses's files", path)
    with named_as_damage(path):
        entries = json.loads(content[8:start])
        header = json.loads(entries.pop("__metadata__")["featurefn"])
        if header["version"] > VERSION:
            raise InputError(
                f"has format version {header['version']}, and this featurefn reads up to {VERSION}; upgrade it", path
            )
        if header["kind"] not in kinds:
            raise InputError(f"this model's kind is {header['kind']}; give one of kind {' or '.join(kinds)}", path)
        data = np.frombuffer(content, np.uint8)[start:]
        if len(data) < (size := max(entry["data_offsets"][1] for entry in entries.values())):
            raise InputError(f"is cut short: {len(content)} of {start + size} bytes; copy it again", path)
        arrays = {
            name: data[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
            for name, entry in entries.items()
        }
        yield ModelFile(header["kind"], header["settings"], arrays)


def pack_strings(strings: Sequence[str]) -> Array:
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(array: Array) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): a for name, a in arrays.items() if name.startswith(f"{prefix}.")}

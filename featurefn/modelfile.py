"""Model files: safetensors, with our format version and the model's settings in the header."""

import io
import json
import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from xopen import xopen

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.files import PathLike, reading, write_aside

VERSION = 1

_TYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U8": "u1"}


@dataclass(frozen=True)
class ModelFile:
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Array]

    def save(self, path: PathLike) -> None:
        from safetensors.numpy import save

        header = json.dumps({"version": VERSION, "kind": self.kind, "settings": self.settings})
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        with write_aside(path) as file:
            file.write(save(arrays, {"featurefn": header}))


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
def open_model(path: PathLike, *kinds: str) -> Iterator[ModelFile]:
    """A model file of one of these kinds. Within the block, missing or misshapen parts are named as damage."""
    content = _content(path)
    start = 8 + int.from_bytes(content[:8], "little")
    if not is_model(content[:64]):
        raise InputError("this is not a featurefn model; train one, or import Moses's files", path)
    try:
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
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, IndexError) as error:
        raise InputError(f"this model is damaged or cut short ({error}); copy it again", path) from None


def pack_strings(strings: Sequence[str]) -> Array:
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(array: Array) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): a for name, a in arrays.items() if name.startswith(f"{prefix}.")}

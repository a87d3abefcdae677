"""NPLM's text format for a network."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile

import numpy as np

from featurefn.arrays import Array, Floats
from featurefn.errors import InputError
from featurefn.files import PathLike, TextFile
from featurefn.network import ACTIVATIONS, Predictor
from featurefn.symbols import Vocabulary, unescape
from rdlm.neural import SubModel

log = logging.getLogger(__name__)

Lines = Iterator[tuple[int, str]]

_SIZES = (
    "ngram_size",
    "input_vocab_size",
    "output_vocab_size",
    "input_embedding_dimension",
    "num_hidden",
    "output_embedding_dimension",
)
_MATRICES = {
    "input_embeddings": "embeddings",
    "hidden_weights 1": "weights1",
    "hidden_biases 1": "bias1",
    "hidden_weights 2": "weights2",
    "hidden_biases 2": "bias2",
    "output_weights": "output_weights",
    "output_biases": "output_bias",
}


@dataclass
class _Sections:
    path: str
    config: dict[str, str] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    matrices: dict[str, tuple[int, Floats]] = field(default_factory=dict)  # with the line of each header

    def size(self, key: str) -> int:
        text = self.config.get(key, self.config.get("vocab_size", "") if key.endswith("vocab_size") else "")
        if not text.isdecimal():
            raise InputError(f"\\config gives no number for {key}; add it", self.path)
        return int(text)

    def matrix(self, header: str, shape: tuple[int, int]) -> Floats:
        if header not in self.matrices:
            raise InputError(f"has no section \\{header}; check that the file is whole", self.path)
        line, matrix = self.matrices[header]
        if matrix.shape != shape or not matrix.size:
            message = f"\\{header} has shape {matrix.shape}, but \\config implies {shape}; check that the file is whole"
            raise InputError(message, self.path, line)
        return matrix


def _read_matrix(path: str, body: Lines) -> Floats:
    def parse(lines: list[tuple[int, str]]) -> Floats | None:
        try:
            rows = np.loadtxt([text for _, text in lines], np.float32, comments=None, ndmin=2)
        except ValueError:
            return None
        return rows if np.isfinite(rows).all() and rows.shape[1] == width else None

    parts: list[Floats] = []
    while lines := list(islice(body, 4096)):
        width = parts[0].shape[1] if parts else len(lines[0][1].split())
        if (rows := parse(lines)) is None:
            number = next(line[0] for line in lines if parse([line]) is None)
            raise InputError(f"this row is not {width} finite numbers; check that the file is whole", path, number)
        parts.append(rows)
    return np.concatenate(parts or [np.empty((0, 0), np.float32)])


def _read_sections(path: PathLike) -> _Sections:
    file = TextFile(path)
    sections, lines = _Sections(file.path), ((number, text.strip(" \t")) for number, text in file.lines())
    for number, text in lines:
        if not text:
            continue
        if not text.startswith("\\"):
            raise InputError(
                f"found {text[:30]!r} where a section such as \\config is due; give an NPLM model", path, number
            )
        header, body = text[1:], takewhile(lambda line: line[1], lines)
        if header == "end":
            break
        if header == "config":
            sections.config |= {entry.split()[0]: entry.split()[-1] for _, entry in body}
        elif header in ("vocab", "input_vocab", "output_vocab"):
            sections.words[header] = [unescape(word) for _, word in body]
        elif header in _MATRICES:
            sections.matrices[header] = number, _read_matrix(file.path, body)
        else:
            log.warning("%s:%d: skipped the unknown section %s, of %d lines", path, number, text, len(list(body)))
    return sections


def _shapes(
    order: int, inputs: int, outputs: int, embedding: int, hidden: int, last: int
) -> list[tuple[int, int] | None]:
    """Of the sections in `_MATRICES`; None for one that is unused."""
    first = hidden or last
    second: list[tuple[int, int] | None] = [(last, hidden), (last, 1)] if hidden else [None, None]
    return [(inputs, embedding), (first, (order - 1) * embedding), (first, 1), *second, (outputs, last), (outputs, 1)]


def read_nplm(path: PathLike, kernel: str | None = None) -> SubModel:
    sections = _read_sections(path)
    version, activation = sections.config.get("version", "1"), sections.config.get("activation_function", "rectifier")
    if version != "1" or activation not in ACTIVATIONS:
        raise InputError(
            f"has version {version} and activation {activation}; give version 1 with one of {ACTIVATIONS}", path
        )
    arrays: dict[str, Array] = {}
    for (header, name), shape in zip(_MATRICES.items(), _shapes(*map(sections.size, _SIZES)), strict=True):
        if shape is None:
            continue
        old = name.startswith("bias") and header not in sections.matrices  # early files have no hidden biases
        matrix = np.zeros(shape, np.float32) if old else sections.matrix(header, shape)
        arrays[name] = np.ascontiguousarray(
            matrix[:, 0] if "bias" in name else matrix.T if "hidden" in header else matrix
        )
    inputs = sections.words.get("input_vocab", sections.words.get("vocab"))
    if not inputs:
        raise InputError("lists no words; train it with --input_words_file and --output_words_file", path)
    try:
        network = Predictor(arrays, activation, kernel)
        return SubModel(network, Vocabulary(inputs), Vocabulary(sections.words.get("output_vocab", inputs)))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{error}; check the sizes in \\config", path) from None

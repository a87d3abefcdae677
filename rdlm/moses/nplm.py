"""NPLM's text format for a network."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import BinaryIO

import numpy as np

from featurefn.arrays import Array, Floats
from featurefn.errors import InputError
from featurefn.io.escaping import escape, unescape
from featurefn.io.files import PathLike, TextFile
from featurefn.network import ACTIVATIONS, Predictor
from featurefn.symbols import Vocabulary
from rdlm.neural import SubModel
from rdlm.vocabulary import MARKER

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
_INPUT_ROWS = ("embeddings",)
_OUTPUT_ROWS = ("output_weights", "output_bias")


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
    sections = _Sections(file.path)
    lines = ((number, text.strip(" \t")) for number, text in file.lines())
    for number, text in lines:
        if not text:
            continue
        if not text.startswith("\\"):
            raise InputError(
                f"found {text[:30]!r} where a section such as \\config is due; give an NPLM model", path, number
            )
        header = text[1:]
        body = takewhile(lambda line: line[1], lines)
        if header == "end":
            break
        if header == "config":
            sections.config |= {entry.split()[0]: entry.split()[-1] for _, entry in body}
        elif header in ("vocab", "input_vocab", "output_vocab"):
            sections.words[header] = [word for _, word in body]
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
    version = sections.config.get("version", "1")
    activation = sections.config.get("activation_function", "rectifier")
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
    outputs = sections.words.get("output_vocab", inputs)
    # A raw &, < or > in a word is an oversight of Moses's scripts: its decoder looks up the escaped form.
    listed = dict.fromkeys([*inputs, *outputs])
    spellings = {name: [name] for name in listed if MARKER.fullmatch(name)}
    for name in listed:
        if not {*name} & {*"&<>"} and escape(name) != name:
            spellings[name] = [name, escape(name)] if escape(name) in listed else [name]
    try:
        names = _merge_twins(inputs, arrays, _INPUT_ROWS), _merge_twins(outputs, arrays, _OUTPUT_ROWS)
        return SubModel(Predictor(arrays, activation, kernel), *names, spellings)
    except InputError:
        raise
    except (ValueError, IndexError) as error:
        raise InputError(f"{error}; check the sizes in \\config", path) from None


def _merge_twins(spelled: list[str], arrays: dict[str, Array], matrices: Sequence[str]) -> Vocabulary:
    """The unescaped words. A second spelling with the same rows as the first is dropped, from `arrays` too."""
    names = [unescape(name) for name in spelled]
    first = {name: index for index, name in reversed(list(enumerate(names)))}
    twins = {
        index
        for index, name in enumerate(names)
        if spelled[first[name]] != spelled[index]
        and all(np.array_equal(arrays[matrix][index], arrays[matrix][first[name]]) for matrix in matrices)
    }
    arrays |= {matrix: np.delete(arrays[matrix], list(twins), axis=0) for matrix in matrices if twins}
    return Vocabulary(name for index, name in enumerate(names) if index not in twins)


def _spell(model: SubModel, vocabulary: Vocabulary, arrays: dict[str, Array], matrices: Sequence[str]) -> list[str]:
    """The inverse of `_merge_twins`: second spellings, and copies of their rows, follow the other words."""
    spellings = [model.spellings.get(name) or [escape(name)] for name in vocabulary.strings]
    twins = [index for index, forms in enumerate(spellings) if len(forms) > 1]
    arrays |= {matrix: np.insert(arrays[matrix], len(spellings), arrays[matrix][twins], axis=0) for matrix in matrices}
    return [forms[0] for forms in spellings] + [spellings[index][1] for index in twins]


def write_nplm(model: SubModel, file: BinaryIO) -> None:
    network = model.network
    arrays = dict(model.network.arrays)
    inputs = _spell(model, model.inputs, arrays, _INPUT_ROWS)
    outputs = _spell(model, model.outputs, arrays, _OUTPUT_ROWS)
    n_inputs, embedding = arrays["embeddings"].shape
    n_outputs, last = arrays["output_weights"].shape
    sizes = network.slots + 1, n_inputs, n_outputs, embedding, len(arrays.get("weights2", ())), last
    config = {"version": 1, **dict(zip(_SIZES, sizes, strict=True)), "activation_function": network.activation}
    lists = {
        "config": [f"{key} {value}" for key, value in config.items()],
        "input_vocab": inputs,
        "output_vocab": outputs,
    }
    for header, lines in lists.items():
        file.write("\n".join([f"\\{header}", *lines, "\n"]).encode())
    for header, name in _MATRICES.items():
        matrix = arrays.get(name, np.zeros((1, 1)))
        file.write(f"\\{header}\n".encode())
        np.savetxt(file, matrix.T if "hidden" in header else matrix, "%.9g", "\t")
        file.write(b"\n")
    file.write(b"\\end\n")

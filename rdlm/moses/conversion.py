"""The neural models as Moses keeps them: NPLM files, and a feature line."""

import os
import re
from dataclasses import asdict, replace

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.output import write_aside
from rdlm.baselines.ngram import NeuralLM
from rdlm.events import Context
from rdlm.model import RDLM
from rdlm.moses.nplm import read_nplm, write_nplm


def import_moses(
    head: PathLike, label: PathLike, context: Context, *, backoff: bool = True, kernel: str | None = None
) -> RDLM:
    """The model in Moses's head and label files. They do not record the context that they were trained with."""
    word_model = read_nplm(head, kernel)
    label_model = read_nplm(label, kernel)
    if word_model.inputs.strings != label_model.inputs.strings:
        raise InputError(f"its input vocabulary differs from that of {head}; train both with the same one", label)
    for path, part in (head, word_model), (label, label_model):
        if part.inputs.strings[0] != "<unk>" or part.outputs.strings[0] != "<unk>":
            raise InputError("a vocabulary does not start with <unk>; give a model from train_rdlm.py", path)
    try:
        return RDLM(word=word_model, label=label_model, context=context, backoff=backoff)
    except ValueError as error:
        raise InputError(f"{error}; check the context sizes and which file is which", head) from None


def _moses_path(path: PathLike) -> str:
    """Absolute, since Moses starts from its working folder and we from the configuration's."""
    absolute = os.path.abspath(path)
    if re.search(r"[\s#]|\.(gz|bz2|xz|zst)$", absolute):
        raise InputError(
            "Moses reads neither compressed NPLM files nor paths with a space or #; choose another", absolute
        )
    return absolute


def export_moses(model: RDLM, head: PathLike, label: PathLike) -> str:
    """Writes the head and label files, and returns the lines that load them in a moses.ini."""
    options = {"path_head_lm": _moses_path(head), "path_label_lm": _moses_path(label)}
    options |= {f"context_{name}": str(size) for name, size in asdict(model.context).items()}
    options |= {} if model.backoff else {"backoff": "false"}
    spellings = model.label.spellings | model.word.spellings  # the input lists must be the same
    with write_aside(head) as head_file, write_aside(label) as label_file:
        write_nplm(replace(model.word, spellings=spellings), head_file)
        write_nplm(replace(model.label, spellings=spellings), label_file)
    return f"[feature]\nRDLM {' '.join(f'{key}={value}' for key, value in options.items())}\n\n[weight]\nRDLM0= 0.1 0.1"


def export_neural(model: NeuralLM, path: PathLike) -> str:
    """Writes the NPLM file, and returns the lines that load it in a moses.ini."""
    lines = f"[feature]\nNeuralLM path={_moses_path(path)} order={model.order} factor=0\n\n[weight]\nNeuralLM0= 0.1"
    with write_aside(path) as file:
        write_nplm(model.word, file)
    return lines

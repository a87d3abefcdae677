"""Opening a language model in any of its formats."""

import numpy as np

from featurefn.features.kinds import kind_of, model_kinds
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model, open_model
from featurefn.lm.kenlm_binary import MAGIC, KenLMBinary
from featurefn.lm.ngram import NGramModel
from featurefn.lm.protocol import LanguageModel
lazy from featurefn.lm.arpa import read_arpa

IMPOSSIBLE = np.float32(-100 * np.log(10))
"""Stands for a log probability of -inf where scores must be finite. KenLM gives as much to a missing <unk>."""


def _with_finite_scores(model: NGramModel) -> NGramModel:
    is_impossible = model.array[:, 2].view(np.float32) == -np.inf
    if not is_impossible.any():
        return model
    array = model.array.copy()
    array[is_impossible, 2] = IMPOSSIBLE.view(np.int32)
    return NGramModel(model.vocabulary, array, model.table.order)


def load_ngram_model(path: PathLike, finite: bool = False) -> LanguageModel:
    """From ARPA, our model file, or KenLM's binary format. With `finite`, -inf becomes `IMPOSSIBLE`, so that a
    weight can multiply any score."""
    start = first_bytes(path)
    if start.startswith(MAGIC):
        return KenLMBinary(path, float(IMPOSSIBLE) if finite else -np.inf)
    if is_model(start):
        with open_model(path, NGramModel.kind) as file:
            model = NGramModel.from_file(file)
    else:
        model = read_arpa(path)
    return _with_finite_scores(model) if finite else model


def load_model(path: PathLike) -> LanguageModel:
    """A language model of any installed kind: from one of our model files, an ARPA file, KenLM's binary format, or
    NPLM's file of an n-gram model."""
    kinds = {name: kind for name, kind in model_kinds().items() if kind.is_language_model}
    model: LanguageModel = kind_of(path, kinds).load(path)
    return model

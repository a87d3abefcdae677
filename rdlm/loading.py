"""Opening a language model of any kind."""

from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model, open_model
from featurefn.lm import LanguageModel
from featurefn.lm.loading import load_ngram_model
from featurefn.lm.ngram import NGramModel
from rdlm.baselines.dependency import DLM, ShenLM
from rdlm.baselines.ngram import NeuralLM
from rdlm.model import RDLM

_KINDS = (RDLM, DLM, ShenLM, NeuralLM, NGramModel)


def load_model(path: PathLike) -> LanguageModel:
    """From one of our model files, an ARPA file, KenLM's binary format, or NPLM's file of an n-gram model."""
    start = first_bytes(path)
    if not is_model(start):
        return NeuralLM.load(path) if b"\\config" in start else load_ngram_model(path)
    with open_model(path, *(model.kind for model in _KINDS)) as file:
        return next(model for model in _KINDS if model.kind == file.kind).from_file(file)

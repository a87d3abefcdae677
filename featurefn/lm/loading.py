"""Opening an n-gram model in any of its formats."""

from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model, open_model
from featurefn.lm.kenlm_binary import MAGIC, KenLMBinary
from featurefn.lm.ngram import NGramModel
from featurefn.lm.protocol import LanguageModel
lazy from featurefn.lm.arpa import read_arpa


def load_ngram_model(path: PathLike) -> LanguageModel:
    """From ARPA, our model file, or KenLM's binary format."""
    start = first_bytes(path)
    if start.startswith(MAGIC):
        return KenLMBinary(path)
    if not is_model(start):
        return read_arpa(path)
    with open_model(path, NGramModel.kind) as file:
        return NGramModel.from_file(file)

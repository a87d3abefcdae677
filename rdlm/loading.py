"""Opening a language model of any kind."""

from featurefn.files import PathLike
from featurefn.lm import LanguageModel
from rdlm.model import RDLM


def load_model(path: PathLike) -> LanguageModel:
    return RDLM.load(path)

from .dependency import DLM, ShenLM
from .events import Context
from .loading import load_model
from .model import RDLM
from .moses import export_moses, export_neural, import_moses
from .perplexities import perplexity
from .recipes import Recipe, train, train_dlm, train_neural, train_shen
from .scoring import score_file
from .sequence import NeuralLM
from .surprisals import surprisal

__all__ = [
    "DLM",
    "RDLM",
    "Context",
    "NeuralLM",
    "Recipe",
    "ShenLM",
    "export_moses",
    "export_neural",
    "import_moses",
    "load_model",
    "perplexity",
    "score_file",
    "surprisal",
    "train",
    "train_dlm",
    "train_neural",
    "train_shen",
]

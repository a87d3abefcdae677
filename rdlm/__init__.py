"""The relational dependency language model, the models that it is compared with, and perplexity."""

from rdlm.dependency import DLM, ShenLM
from rdlm.events import Context
from rdlm.loading import load_model
from rdlm.model import RDLM
from rdlm.moses import export_moses, export_neural, import_moses
from rdlm.perplexities import perplexity
from rdlm.recipes import Recipe, train, train_dlm, train_neural, train_shen
from rdlm.scoring import score_file
from rdlm.sequence import NeuralLM
from rdlm.surprisals import surprisal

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

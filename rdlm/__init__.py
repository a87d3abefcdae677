"""The relational dependency language model, the models that it is compared with, and perplexity."""

# Each is imported on first use, so that a command starts sooner.
lazy from featurefn.lm.loading import load_model
lazy from rdlm.baselines.dependency import DLM, ShenLM
lazy from rdlm.baselines.ngram import NeuralLM
lazy from rdlm.events import Context
lazy from rdlm.model import RDLM
lazy from rdlm.moses.conversion import export_moses, export_neural, import_moses
lazy from rdlm.perplexities import perplexity
lazy from rdlm.recipes import Recipe, train, train_dlm, train_neural, train_shen
lazy from rdlm.scoring import score_file
lazy from rdlm.surprisals import surprisal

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

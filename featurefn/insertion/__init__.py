"""The insertion-position model (Nakazawa, Richardson and Kurohashi, 2016)."""

from featurefn.insertion.evaluation import evaluate, explain
from featurefn.insertion.examples import Examples, extract_examples
from featurefn.insertion.feature import InsertionPosition
from featurefn.insertion.model import InsertionModel
lazy from featurefn.insertion.training import train  # which imports torch

__all__ = ["Examples", "InsertionModel", "InsertionPosition", "evaluate", "explain", "extract_examples", "train"]

"""The insertion model as a feature."""

from pathlib import Path

import numpy as np

from featurefn.arrays import Array
from featurefn.features import Feature, Translations
from featurefn.insertion.examples import extract_examples
from featurefn.insertion.model import InsertionModel


class InsertionPosition(Feature):
    """The sum of ln P(actual position) over a translation's insertion examples, and their number.

    In a decoder the examples are the floating subtrees of the derivation, and their context is their rule. With
    `rerank`, a decoder scores its finished translations instead. Translations that come without links get them
    from the model's lexicon.
    """

    names = ("log_probability", "examples")
    needs = frozenset({"trees", "source"})

    def __init__(self, path: Path, rerank: bool = False, threads: int | None = None) -> None:
        self.model, self.rerank, self.threads = InsertionModel.load(path), rerank, threads

    def review(self, batch: Translations, name: str) -> None:
        assert batch.source is not None and batch.trees is not None
        self.model.warn_if_foreign(batch.source, batch.trees, name)

    def score(self, batch: Translations) -> Array:
        assert batch.source is not None and batch.trees is not None
        links = batch.links or self.model.guess_links(batch.source.take(batch.sentences), batch.trees)
        examples = extract_examples(batch.source, batch.trees, links, batch.sentences)
        actual = self.model.log_probabilities(examples, self.threads)[examples.answers]
        return np.column_stack([np.bincount(examples.trees, values, len(batch)) for values in (actual, None)])

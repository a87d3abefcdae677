"""The insertion model as a feature."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from featurefn.arrays import Array, Flags
from featurefn.errors import InputError
from featurefn.features import Feature, Translations
from featurefn.insertion.batching import batches
from featurefn.insertion.examples import extract_examples
from featurefn.insertion.model import InsertionModel
from featurefn.trees import Links


def _lacks_links(batch: Translations) -> Flags:
    """For each translation, whether it has words and no link."""
    assert batch.trees is not None
    return (batch.trees.lengths > 0) & (batch.links is None or batch.links.lengths == 0)


class InsertionPosition(Feature):
    """The sum of ln P(actual position) over a translation's insertion examples, and their number.

    In a decoder the examples are the floating subtrees of the derivation, and their context is their rule. With
    `rerank`, a decoder scores its finished translations instead. A translation that comes without links gets them
    from the model's lexicon.
    """

    names = ("log_probability", "examples")
    needs = frozenset({"trees", "source"})

    def __init__(self, path: Path, rerank: bool = False, threads: int | None = None) -> None:
        self.model = InsertionModel.load(path)
        self.rerank = rerank
        self.threads = threads

    def review(self, batch: Translations, name: str) -> None:
        assert batch.source is not None and batch.trees is not None
        self.model.review(batch.source, batch.trees, name)

    def _links(self, batch: Translations) -> Links:
        """Each translation's own, or else guessed ones."""
        assert batch.source is not None and batch.trees is not None
        none = np.zeros(0, np.int32)
        given = Links(np.zeros(len(batch) + 1, np.int32), none, none) if batch.links is None else batch.links
        unlinked = np.flatnonzero(_lacks_links(batch))
        if not len(unlinked):
            return given
        if "lexicon.keys" not in self.model.arrays:
            finding = f"a candidate of sentence {batch.sentences[unlinked[0]]} has no links"
            remedy = "give the list's word alignments, or train the model again"
            raise InputError(f"{finding}, and this model has no lexicon to guess them; {remedy}", self.model.path)
        guessed = self.model.guess_links(batch.source.take(batch.sentences[unlinked]), batch.trees.take(unlinked))
        rows = np.arange(len(batch))
        rows[unlinked] = len(batch) + np.arange(len(unlinked))
        return Links.join([given, guessed]).take(rows)

    def _score(self, batch: Translations) -> Array:
        assert batch.source is not None and batch.trees is not None
        examples = extract_examples(batch.source, batch.trees, self._links(batch), batch.sentences)
        actual = self.model.log_probabilities(examples, self.threads)[examples.answers]
        return np.column_stack([np.bincount(examples.trees, values, len(batch)) for values in (actual, None)])

    def score(self, batch: Translations) -> Array:
        assert batch.source is not None and batch.trees is not None
        trees = batch.trees.projective()
        parts = batches(batch.source.lengths[batch.sentences], trees, _lacks_links(batch))
        batch = replace(batch, trees=trees)
        if len(parts) <= 1:
            return self._score(batch)
        return np.concatenate([self._score(batch.take(rows)) for rows in parts])

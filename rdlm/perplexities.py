"""The perplexity of references and candidate outputs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.lm import LanguageModel, WordScores
from featurefn.lm.loading import load_model
from featurefn.nbest import Reading, stream_output
from featurefn.text import Parser
from featurefn.trees import Sentences
from featurefn.trees.coverage import schemes_checked


def scored_batches(
    models: Sequence[tuple[PathLike, LanguageModel]],
    path: PathLike,
    reading: Reading,
    threads: int | None,
    any_scheme: bool,
) -> Iterator[list[tuple[Sentences, WordScores]]]:
    """For each batch of a file, each named model's view of it and exact scores. The file is read once."""
    reading = replace(reading, trees=any(model.needs_trees for _, model in models))
    for number, lists in enumerate(stream_output(path, reading)):
        batch = lists.translations
        scored = []
        for name, model in models:
            view = batch.trees if model.needs_trees and batch.trees is not None else batch.text
            if not number:
                with schemes_checked(any_scheme):
                    model.review(view, f"{name}, on {path},")
            scored.append((view, model.word_scores(view, spread=True, threads=threads)))
        yield scored


@dataclass
class _Sums:
    words: int = 0
    unknown: int = 0
    word: float = 0
    label: float | None = None
    shares: float = 0

    def add(self, scores: WordScores) -> None:
        totals = scores.totals().sum(axis=0)
        self.words += int(scores.predicted.sum()) + (0 if scores.end is None else len(scores.end))
        self.unknown += int(scores.unknown.sum())
        self.shares += float(scores.shares.sum())
        self.word += float(totals[0] - scores.shares.sum())
        if scores.label is not None:
            self.label = (self.label or 0) + float(totals[1])

    def perplexity(self, log_probability: float) -> float:
        try:
            return math.exp(-log_probability / self.words)
        except OverflowError:
            return math.inf

    def entropy_difference(self, reference: Self) -> float | None:
        """None if the reference's entropy is 0 or infinite."""
        if reference.total in (0, -math.inf):
            return None
        return self.total / self.words / (reference.total / reference.words) - 1

    @property
    def total(self) -> float:
        return self.word + (self.label or 0)


def perplexity(
    models: Sequence[PathLike],
    files: Sequence[PathLike],
    *,
    format: str | None = None,
    parser: Parser | None = None,
    threads: int | None = None,
    any_scheme: bool = False,
) -> list[dict[str, Any]]:
    """A row for each model and file; the first file is the reference. docs/language-models.md has the keys."""
    loaded = [(path, load_model(path)) for path in models]
    sums = [[_Sums() for _ in files] for _ in models]
    for column, path in enumerate(files):
        for batch in scored_batches(loaded, path, Reading(format, parser=parser), threads, any_scheme):
            for row, (_, scores) in zip(sums, batch, strict=True):
                row[column].add(scores)
        if not all(row[column].words for row in sums):
            raise InputError("has no words, and so no perplexity; give a file of translations", path)
    groups = [model.outcomes for _, model in loaded]
    groups = [outcomes for index, outcomes in enumerate(groups) if groups.index(outcomes) == index]
    return [
        {
            "model": str(name),
            "file": str(path),
            "words": found.words,
            "unknown": found.unknown,
            "perplexity": found.perplexity(found.total),
            "word_perplexity": found.perplexity(found.word),
            "label_perplexity": None if found.label is None else found.perplexity(found.label),
            "entropy_difference": found.entropy_difference(row[0]),
            "spread_perplexity": found.perplexity(found.total + found.shares),
            "vocabulary": groups.index(model.outcomes) + 1,
            "comparable": model.outcomes == groups[0],
            "pseudo": model.pseudo,
        }
        for (name, model), row in zip(loaded, sums, strict=True)
        for path, found in zip(files, row, strict=True)
    ]

"""Where in a file a model is surprised."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from featurefn.io.files import PathLike
from featurefn.lm import WordScores
from featurefn.lm.framing import END
from featurefn.lm.loading import load_model
from featurefn.nbest import Reading
from featurefn.text import Parser
from featurefn.trees import Sentences
from rdlm.perplexities import scored_batches

Row = dict[str, Any]


def _surprisals(word: float, label: float | None) -> Row:
    return {"surprisal": 0 - word - (label or 0), "word_surprisal": 0 - word, "label_surprisal": label and -label}


def _word_rows(text: Sentences, scores: WordScores) -> Iterator[tuple[int, Row]]:
    words = scores.word.tolist()
    unknown = scores.unknown.tolist()
    labels = [None] * len(words) if scores.label is None else scores.label.tolist()
    for sentence, (first, tokens) in enumerate(zip(text.offsets.tolist(), text.tokens(), strict=False)):
        for at, token in enumerate(tokens, first):
            yield (
                sentence,
                {
                    "position": at - first,
                    **_surprisals(words[at], labels[at]),
                    "unknown": int(unknown[at]),
                    "text": token,
                },
            )
        if scores.end is not None:
            yield (
                sentence,
                {"position": len(tokens), **_surprisals(float(scores.end[sentence]), None), "unknown": 0, "text": END},
            )


def _sentence_rows(text: Sentences, scores: WordScores) -> Iterator[tuple[int, Row]]:
    unknown = np.bincount(text.owners[scores.unknown], minlength=len(text)).tolist()
    for sentence, (tokens, (word, *label)) in enumerate(zip(text.tokens(), scores.totals().tolist(), strict=True)):
        parts = _surprisals(word, label[0] if label else None)
        yield sentence, {"words": len(tokens), **parts, "unknown": unknown[sentence], "text": " ".join(tokens)}


def surprisal(
    models: Sequence[PathLike],
    files: Sequence[PathLike],
    *,
    by_word: bool = False,
    format: str | None = None,
    parser: Parser | None = None,
    threads: int | None = None,
    any_scheme: bool = False,
) -> Iterator[Row]:
    """A row per model and sentence, or word, in nats. An unknown word has only its share of its class."""
    loaded = [(path, load_model(path)) for path in models]
    for path in files:
        first = 0
        for batch in scored_batches(loaded, path, Reading(format, parser=parser), threads, any_scheme):
            for model, (text, scores) in zip(models, batch, strict=True):
                for sentence, row in (_word_rows if by_word else _sentence_rows)(text, scores):
                    yield {"model": str(model), "file": str(path), "sentence": first + sentence, **row}
            first += len(text)

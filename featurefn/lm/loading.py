"""Opening an n-gram model in any of its formats."""

import os

import numpy as np

from featurefn.errors import InputError
from featurefn.io.escaping import escape
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model, open_model
from featurefn.lm.arpa import LN10, read_arpa
from featurefn.lm.framing import Framed
from featurefn.lm.ngram import NGramModel
from featurefn.lm.protocol import LanguageModel, WordScores
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences


class KenLMBinary(LanguageModel):
    """A file from KenLM's build_binary, scored by the `kenlm` package."""

    needs_trees = False

    def __init__(self, path: PathLike) -> None:
        try:
            import kenlm
        except ImportError:
            raise InputError(
                "is a KenLM binary; give the ARPA file, or in featurefn's folder run: pip install '.[kenlm]'",
                path,
            ) from None
        self._model = kenlm.Model(os.fspath(path))

    @property
    def outcomes(self) -> object:
        return self  # the package does not list its words

    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        lines = (" ".join(map(escape, tokens)) for tokens in text.tokens())
        rows = np.array([row for line in lines for row in self._model.full_scores(line)], float).reshape(-1, 3)
        framed = Framed.of(text, Vocabulary([]), starts=0)
        words, end = framed.split(rows[:, 0] * LN10)
        return WordScores.of_text(text, words, rows[framed.is_word, 2] > 0, end)


def load_ngram_model(path: PathLike) -> LanguageModel:
    """From ARPA, our model file, or KenLM's binary format."""
    start = first_bytes(path)
    if start.startswith(b"mmap lm "):
        return KenLMBinary(path)
    if not is_model(start):
        return read_arpa(path)
    with open_model(path, NGramModel.kind) as file:
        return NGramModel.from_file(file)

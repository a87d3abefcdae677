"""Files from KenLM's build_binary, scored by the `kenlm` package."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cython_ext.containers.memo import FunctionMemo
from featurefn.arrays import Doubles, Ints, sum_ragged
from featurefn.errors import InputError
from featurefn.features import Scorer, Translations
from featurefn.io.escaping import escape
from featurefn.io.files import PathLike
from featurefn.lm.framing import RESERVED, START, Framed, ignoring_markers
from featurefn.lm.protocol import LanguageModel, WordScores
from featurefn.lm.search import ngram_scorer, search_ids
from featurefn.symbols import Symbols, Vocabulary
from featurefn.trees import Sentences
lazy from featurefn.lm.arpa import LN10

MAGIC = b"mmap lm "  # starts such a file


class _FoundWords(Vocabulary):
    """The package does not list a model's words, so they are numbered as they are found. A word is found under the
    spellings that `Spellings` finds it under in the ARPA file."""

    def __init__(self, model: Any) -> None:
        super().__init__(RESERVED)
        self._model = model
        self.spellings = Symbols()
        self.spellings.add_all(RESERVED[1:])  # its id 0 is "", which to KenLM is unknown

    def __getitem__(self, string: str) -> int:
        composed = unicodedata.normalize("NFC", string)
        for form in string, composed, unicodedata.normalize("NFD", string):
            if form in self._model:
                return self.spellings.add(form)
            if (escaped := escape(form)) in self._model:
                return self.spellings.add(escaped)
        return 0

    def lookup(self, strings: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))


class KenLMBinary(LanguageModel):
    """Scores as the `NGramModel` of its ARPA file does. `impossible` replaces a score of -inf."""

    needs_trees = False

    def __init__(self, path: PathLike, impossible: float = -np.inf) -> None:
        try:
            import kenlm
        except ImportError:
            remedy = "give the ARPA file, or in featurefn's folder run: pip install '.[kenlm]'"
            raise InputError(f"is a KenLM binary; {remedy}", path) from None
        config = kenlm.Config()
        config.show_progress = False
        config.load_method = kenlm.LoadMethod.READ  # a mapped file that is overwritten would kill its reader
        try:
            self._model = kenlm.Model(os.fsencode(path), config)
        except OSError as error:
            cause = " ".join(str(error.__cause__ or error).splitlines()[1:]) or error
            raise InputError(f"KenLM cannot read this binary ({cause}); build it again", path) from None
        self.path = os.path.abspath(path)
        self._impossible = impossible
        self._new_state = kenlm.State
        self.vocabulary = _FoundWords(self._model)

    def __reduce__(self) -> tuple[Any, ...]:
        return KenLMBinary, (self.path, self._impossible)

    @property
    def outcomes(self) -> object:
        return self  # the package does not list its words

    def _score(self, offsets: Ints, ids: Ints) -> Doubles:
        """Each word's score after those before it in its sentence. An id of -1 scores 0, and ends the history."""
        model = self._model
        spellings = self.vocabulary.spellings.strings
        start = self.vocabulary[START]
        state = self._new_state()
        next_state = self._new_state()
        words = ids.tolist()
        scores = [0.0] * len(words)
        for first, end in pairwise(offsets.tolist()):
            model.NullContextWrite(state)
            for at in range(first, end):
                if words[at] < 0:
                    model.NullContextWrite(state)
                elif words[at] == start:
                    model.BeginSentenceWrite(state)
                else:
                    scores[at] = model.BaseScore(state, spellings[words[at]], next_state)
                    state, next_state = next_state, state
        return np.nan_to_num(np.array(scores) * LN10, nan=np.nan, neginf=self._impossible)

    def _score_rows(self, grams: Ints) -> Doubles:
        """The score of each row's last word."""
        order = self._model.order
        scores = self._score(np.arange(0, grams.size + 1, order, dtype=np.int32), grams.ravel())
        return scores[order - 1 :: order]

    @ignoring_markers
    def word_scores(
        self, text: Sentences, *, normalized: bool = True, spread: bool = False, threads: int | None = None
    ) -> WordScores:
        framed = Framed.of(text, self.vocabulary)
        words, end = framed.split(self._score(framed.offsets, framed.ids))
        return WordScores.of_text(text, words, framed.ids[framed.is_word] == 0, end).checked(self.path)

    @property
    def state_width(self) -> int:
        return 2 * (int(self._model.order) - 1)

    def scorer(self, rules: Translations, normalized: bool) -> Scorer:
        memo = FunctionMemo(self._model.order, self._score_rows)
        return ngram_scorer(rules.text, self.vocabulary, memo, padding=-1)

    def estimate(self, rules: Sentences) -> Doubles:
        """The score of each rule's runs of words, each with no history."""
        return sum_ragged(rules.offsets, self._score(rules.offsets, search_ids(rules, self.vocabulary)))

"""Reference translations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.io.files import PathLike, as_paths
from featurefn.nbest import NBest, Reading, stream_output
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Sentences, Trees


@dataclass(frozen=True)
class References:
    """A translation per sentence, and any `others`. Candidates must be read with the same `text.symbols`."""

    text: Sentences
    trees: Trees | None = None
    name: str = "the reference"
    others: tuple[References, ...] = ()
    parser: Parser | None = None  # for metrics that need the candidates' morphology
    batches: tuple[NBest, ...] = ()  # as they were read
    is_raw: bool = False  # they and the candidates are compared as raw text, not as tokens

    def __len__(self) -> int:
        return len(self.text)

    @property
    def each(self) -> list[References]:
        return [replace(self, others=()), *self.others]

    @property
    def translations(self) -> Translations:
        return Translations(self.text, np.arange(len(self), dtype=np.int32), self.trees)

    def check_count(self, path: PathLike, count: int) -> None:
        if count != len(self):
            remedy = "give matching files, in which an empty line counts as a sentence"
            raise InputError(f"has {count} sentences, but {self.name} has {len(self)}; {remedy}", path)

    @classmethod
    def read(
        cls, paths: PathLike | Sequence[PathLike], reading: Reading | None = None, symbols: Symbols | None = None
    ) -> Self:
        """From a file per reference. `text` has the file's own words, even if a parser gives the trees."""
        reading = reading or Reading()
        symbols = symbols or Symbols()
        found: list[Self] = []
        for path in as_paths(paths):
            if not (batches := tuple(stream_output(path, reading, symbols))):
                raise InputError("this file has no sentences; give a translation for each sentence", path)
            text = Sentences.join([batch.words for batch in batches])
            parsed = [batch.translations.trees for batch in batches if batch.translations.trees is not None]
            trees = Trees.join(parsed) if len(parsed) == len(batches) else None
            found.append(cls(text, trees, str(path), parser=reading.parser, batches=batches))
            found[0].check_count(path, len(text))
        return replace(found[0], others=tuple(found[1:]))

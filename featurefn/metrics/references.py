"""Reference translations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.io.files import PathLike, as_paths
from featurefn.nbest import stream_output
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
        cls,
        paths: PathLike | Sequence[PathLike],
        format: str | None = None,
        trees: bool | None = None,
        symbols: Symbols | None = None,
        parser: Parser | None = None,
        morphology: bool = False,
    ) -> Self:
        """From a file per reference. The options are those of `featurefn.nbest.stream_output`."""
        found, symbols = list[Self](), symbols or Symbols()
        for path in as_paths(paths):
            parts = list(stream_output(path, format, trees, symbols, parser, morphology))
            if not any(len(text) for text, _ in parts):
                raise InputError("this file has no sentences; give a translation for each sentence", path)
            parsed = [batch for _, batch in parts if batch is not None]
            text = Sentences.join([text.plain for text, _ in parts])
            found.append(cls(text, Trees.join(parsed) if parsed else None, str(path), parser=parser))
            found[0].check_count(path, len(text))
        return replace(found[0], others=tuple(found[1:]))

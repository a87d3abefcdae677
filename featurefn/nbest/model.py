"""A configuration's linear model over an n-best list."""

import logging
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

import numpy as np

from featurefn.arrays import Doubles
from featurefn.features.config import Config, WeightLine
from featurefn.features.model import LinearModel
from featurefn.features.sparse import Sparse
from featurefn.io.files import PathLike, TextFile
from featurefn.io.formats import LIST_FORMATS, detect_format
from featurefn.nbest.foreign import SCORE, as_moses
from featurefn.nbest.lists import NBest, first_layout, scan_lists
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Trees

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoredLists:
    lists: NBest
    dense: Doubles  # the list's columns, then the computed ones
    sparse: Sparse  # the list's values and the computed ones
    added: list[dict[str, float]] | None  # the computed sparse values that each line lacks


class ListModel(LinearModel):
    """The features in play for one list: those that it holds are kept, and others are computed."""

    def __init__(
        self,
        config: Config,
        nbest: PathLike,
        threads: int | None = None,
        format: str | None = None,
        parser: Parser | None = None,
    ) -> None:
        file = TextFile(nbest)
        self.format, self._parser = detect_format(file, format, LIST_FORMATS), parser
        self._file = as_moses(file, self.format)
        kept = first_layout(self._file)
        if SCORE in kept:  # with no weights given, another system's list keeps its order
            own = {name: WeightLine(config.path, 0, (float(name == SCORE),) * width) for name, width in kept.items()}
            config = replace(config, weights=own | config.weights)
        super().__init__(config, kept, threads)
        log.info("kept from the list: %s", ", ".join(self.kept) or "nothing")
        log.info("computed: %s", ", ".join(self.computed) or "nothing")

    def score_lists(
        self, source: Trees | None, needs: Set[str] = frozenset(), symbols: Symbols | None = None
    ) -> Iterator[ScoredLists]:
        """Reads the list, once, and computes its features. `needs` adds to what they need."""
        for lists in scan_lists(self._file, self.needs | needs, source, symbols or Symbols(), self._parser):
            for name, feature in () if lists.translations.sentences[0] else self.computed.items():
                feature.review(lists.translations.take(lists.offsets[:-1]), name)
            dense = np.hstack([lists.dense, *(self.compute(name, lists.translations) for name in self.computed)])
            sparse = lists.sparse
            if added := self.compute_sparse(lists.translations):
                for row, listed in zip(added, np.split(sparse.columns, sparse.offsets[1:-1]), strict=True):
                    for column in listed.tolist():
                        row.pop(lists.names[column], None)
                sparse = sparse.plus(Sparse.of(added, lists.names))
            yield ScoredLists(lists, dense, sparse, added)

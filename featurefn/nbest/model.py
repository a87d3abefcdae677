"""A configuration's linear model over an n-best list."""

import logging
from collections.abc import Iterator, Set
from dataclasses import dataclass

import numpy as np

from featurefn.arrays import Doubles
from featurefn.config import Config
from featurefn.features.model import LinearModel
from featurefn.features.sparse import Sparse
from featurefn.files import PathLike, TextFile
from featurefn.nbest.lists import NBest, first_layout, scan_lists
from featurefn.symbols import Symbols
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

    def __init__(self, config: Config, nbest: PathLike, threads: int | None = None) -> None:
        self._file = TextFile(nbest)
        super().__init__(config, first_layout(self._file), threads)
        log.info("kept from the list: %s", ", ".join(self.kept) or "nothing")
        log.info("computed: %s", ", ".join(self.computed) or "nothing")

    def score_lists(
        self, source: Trees | None, needs: Set[str] = frozenset(), symbols: Symbols | None = None
    ) -> Iterator[ScoredLists]:
        """Reads the list, once, and computes its features. `needs` adds to what they need."""
        for lists in scan_lists(self._file, self.needs | needs, source, symbols or Symbols()):
            dense = np.hstack([lists.dense, *(self.compute(name, lists.translations) for name in self.computed)])
            sparse = lists.sparse
            if added := self.compute_sparse(lists.translations):
                for row, listed in zip(added, np.split(sparse.columns, sparse.offsets[1:-1]), strict=True):
                    for column in listed.tolist():
                        row.pop(lists.names[column], None)
                sparse = sparse.plus(Sparse.of(added, lists.names))
            yield ScoredLists(lists, dense, sparse, added)

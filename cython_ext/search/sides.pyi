import numpy as np
from numpy.typing import NDArray

from cython_ext.search.columns import Columns
from cython_ext.search.matching import Matches

_Ints = NDArray[np.int32]
_Doubles = NDArray[np.float64]

class TargetSides:
    def __init__(
        self,
        matches: Matches,
        table: object,
        passed_words: _Ints,
        weights: _Doubles,
        columns: dict[str, int],
        invert: bool,
    ) -> None: ...
    def trees(self) -> Columns: ...
    def prune(self, estimates: _Doubles, table_limit: int) -> None: ...

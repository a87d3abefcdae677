import numpy as np
from numpy.typing import NDArray

from cython_ext.metrics.formulas import Formula

_Ints = NDArray[np.int32]
_Doubles = NDArray[np.float64]

class Mira:
    updates: int
    def __init__(
        self,
        formula: Formula,
        offsets: _Ints,
        dense: _Doubles,
        sparse: tuple[_Ints, _Ints, _Doubles],
        statistics: _Doubles,
        weights: _Doubles,
        free: NDArray[np.bool_],
        settings: object,
    ) -> None: ...
    def epoch(self, order: _Ints) -> _Doubles: ...
    def evaluate(self, weights: _Doubles) -> float: ...

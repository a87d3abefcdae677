from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]
_Doubles = NDArray[np.float64]

class Formula:
    width: int
    def __init__(self, terms: Sequence[tuple[str | Callable[[_Doubles], _Doubles], int, float]]) -> None: ...
    def scores(self, statistics: _Doubles) -> _Doubles: ...

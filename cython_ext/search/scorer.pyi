from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]
_Doubles = NDArray[np.float64]

class RuleItems:
    first_rows: _Ints
    def __init__(self, offsets: _Ints, words: _Ints, tags: _Ints, labels: _Ints, n_symbols: int) -> None: ...

class CompiledScorer:
    state_width: int
    def extend(self, batch: object, out: object) -> None: ...
    def finish(self, states: _Ints, scores: _Doubles) -> None: ...

class PythonScorer(CompiledScorer):
    def __init__(
        self,
        extend: Callable[[_Ints, _Ints, _Ints, _Ints], tuple[_Doubles, _Doubles, _Ints]],
        finish: Callable[[_Ints], _Doubles],
        state_width: int,
    ) -> None: ...

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Memo:
    width: int
    def add(self, events: _Ints, /) -> _Ints: ...
    def scores(self, numbers: _Ints, /) -> NDArray[np.float64]: ...
    def __call__(self, events: _Ints) -> NDArray[np.float64]: ...

class FunctionMemo(Memo):
    def __init__(self, width: int, function: Callable[[_Ints], NDArray[Any]]) -> None: ...

import numpy as np
from numpy.typing import NDArray

from cython_ext.containers.memo import Memo
from cython_ext.network.dense import Kernel
from cython_ext.network.halves import EventSet, Plan
from cython_ext.network.inputs import RowCache

_Floats = NDArray[np.float32]

FLOOR: float

class OutputLayer:
    def __init__(
        self, kernel: Kernel, hidden_bias: _Floats, activation: str, weights: object, bias: _Floats
    ) -> None: ...
    def follow(self, plan: Plan, table: _Floats, rows: NDArray[np.int32], column: int, /) -> _Floats: ...

class NetworkMemo(Memo):
    events: EventSet
    cache: RowCache | None
    def __init__(self, events: EventSet, output: OutputLayer | None, most_new_rows: int) -> None: ...

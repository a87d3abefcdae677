import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Plan:
    size: int
    keys: _Ints
    ranks: _Ints | None

class EventSet:
    def __init__(self, slots: int, start: int, stop: int, n_inputs: int, n_outputs: int) -> None: ...
    def rows(self, first: int) -> _Ints: ...
    def plan(self, first: int) -> Plan: ...

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Sequences:
    size: int
    def columns(self) -> tuple[_Ints, _Ints]: ...
    def number_runs(self, offsets: _Ints, values: _Ints) -> tuple[_Ints, _Ints]: ...
    def hashes(self) -> _Ints: ...

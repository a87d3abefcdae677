import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Sequences:
    size: int
    def number_rows(self, rows: _Ints) -> tuple[_Ints, _Ints]: ...
    def columns(self) -> tuple[_Ints, _Ints]: ...

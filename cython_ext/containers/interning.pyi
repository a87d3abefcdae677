import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Sequences:
    size: int
    def number_runs(self, offsets: _Ints, values: _Ints) -> tuple[_Ints, _Ints]: ...

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def distinct(rows: _Ints) -> tuple[_Ints, _Ints]: ...
def find_cached(ids: _Ints, width: int, starts: _Ints, index: _Ints) -> tuple[_Ints, _Ints | None]: ...

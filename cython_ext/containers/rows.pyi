import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def distinct(rows: _Ints) -> tuple[_Ints, _Ints]: ...
def keys_of(ids: _Ints, starts: _Ints, /) -> _Ints: ...

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def match(
    candidates: tuple[_Ints, _Ints, _Ints],
    references: tuple[_Ints, _Ints, _Ints],
    sentences: _Ints,
    order: int,
    each: int,
) -> _Ints: ...

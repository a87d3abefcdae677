from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.network.dense import Kernel

_Ints = NDArray[np.int32]
_Floats = NDArray[np.float32]

READINGS: tuple[str, ...]

def sum_sources(
    kernel: Kernel,
    products: list[_Floats],
    readings: Sequence[str],
    rows: _Ints,
    members: _Ints,
    offsets: _Ints,
    bias: _Floats,
    activation: str,
    /,
) -> _Floats: ...
def log_softmax(scores: _Floats, offsets: _Ints) -> NDArray[np.float64]: ...

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.network.dense import Kernel

_Ints = NDArray[np.int32]
_Floats = NDArray[np.float32]

class RowMaker:
    n_keys: int
    def __init__(self, kernel: Kernel, embeddings: Sequence[object], weights: _Floats) -> None: ...
    def make_slice(self, keys: _Ints, number: int, table: _Floats, /) -> None: ...

class RowCache:
    table: _Floats
    def __init__(self, maker: RowMaker, table: _Floats) -> None: ...
    def find(self, keys: _Ints, most_new: int, /) -> tuple[_Ints | None, int]: ...

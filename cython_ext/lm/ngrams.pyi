from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.containers.memo import Memo

_Ints = NDArray[np.int32]
_Entries = tuple[_Ints, NDArray[np.float32]]

HIGHEST_ORDER: int

class Table:
    order: int
    def __init__(self, array: _Ints, order: int) -> None: ...
    def score(self, offsets: _Ints, words: _Ints) -> NDArray[np.float64]: ...

class NGramMemo(Memo):
    def __init__(self, table: Table) -> None: ...

def build(orders: Sequence[_Entries], room: int) -> _Ints | None: ...

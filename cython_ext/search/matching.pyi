import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

MOST_FLOATS: int

class Matches:
    def __init__(
        self, trie: tuple[_Ints, _Ints, _Ints], words: _Ints, heads: _Ints, short_spans: int, most_floating: int
    ) -> None: ...

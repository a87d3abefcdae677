from typing import Any

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

MOST_FLOATS: int
MATCH: np.dtype[Any]

class Matcher:
    def find(
        self, trie: tuple[_Ints, _Ints, _Ints], words: _Ints, heads: _Ints, cells: _Ints, most_floats: int
    ) -> NDArray[Any]: ...

class Placer:
    def find(self, examples: _Ints, offsets: _Ints, keys: _Ints, reorder: bool) -> _Ints: ...

def assemble(
    base: object,
    aligned: NDArray[np.uint8],
    matches: _Ints,
    match_of: _Ints,
    rule_of: _Ints,
    floats: _Ints,
    options: _Ints,
    points: _Ints,
    parents: _Ints,
) -> list[_Ints]: ...

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

LONGEST_SOURCE: int
LONGEST_TARGET: int
LONGEST_SENTENCE: int
STRICT: int
INTACT: int

def word_keys(words: _Ints) -> NDArray[np.int64]: ...

class Extraction:
    def __init__(self, chosen: _Ints | None = None) -> None: ...
    def add(
        self,
        source: object,
        target: object,
        alignments: Sequence[object],
        cell_offsets: _Ints,
        cells: _Ints,
    ) -> _Ints: ...
    def sightings(self) -> tuple[_Ints, NDArray[np.int64]]: ...
    def variants(self) -> NDArray[Any]: ...

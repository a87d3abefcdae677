from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.interning import Sequences

_Ints = NDArray[np.int32]

LONGEST_SOURCE: int
LONGEST_TARGET: int

class Extraction:
    rules: Sequences
    variants: Sequences
    def __init__(self, chosen: NDArray[np.bool_] | None = None) -> None: ...
    def add(
        self,
        source: object,
        target: object,
        alignments: Sequence[object],
        cell_offsets: _Ints,
        cells: _Ints,
    ) -> _Ints: ...
    def counted(self) -> _Ints: ...
    def variants_counted(self) -> _Ints: ...

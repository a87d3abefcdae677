from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Extractor:
    n_parts: int
    def extract(
        self, trees: object, word_inputs: _Ints, word_targets: _Ints, label_inputs: _Ints, label_targets: _Ints
    ) -> list[tuple[_Ints, _Ints]]: ...

class ContextExtractor(Extractor):
    def __init__(
        self,
        slots_by_part: Sequence[Sequence[tuple[bool, int, int]]],
        markers: Sequence[tuple[int, int, int]],
        no_word: int,
        no_label: int,
    ) -> None: ...

class ShenExtractor(Extractor):
    def __init__(self, markers: dict[str, int]) -> None: ...

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Extractor:
    def __init__(self, left: int, right: int, up: int, ids: tuple[int, ...]) -> None: ...
    def extract(
        self, trees: object, word_inputs: _Ints, word_targets: _Ints, label_inputs: _Ints, label_targets: _Ints
    ) -> tuple[_Ints, _Ints, _Ints, _Ints]: ...

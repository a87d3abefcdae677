import numpy as np
from numpy.typing import NDArray

LONGEST_SENTENCE: int

class Corpus:
    size: int
    def __init__(self, pairs: object, is_firm: NDArray[np.bool_] | None) -> None: ...

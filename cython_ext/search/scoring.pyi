from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.search.scorer import CompiledScorer

class Scoring:
    def __init__(
        self, names: Sequence[str], scorers: Sequence[CompiledScorer], weights: Sequence[NDArray[np.float64]]
    ) -> None: ...

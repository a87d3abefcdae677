from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cython_ext.search.columns import Columns
from cython_ext.search.sides import TargetSides

_Ints = NDArray[np.int32]

class Questions(NamedTuple):
    contexts: Columns
    trees: _Ints
    inserted: _Ints
    parents: _Ints

class FloatingSubtrees:
    questions: Questions
    def __init__(self, sides: TargetSides) -> None: ...
    def choose(self, examples: object, log_probabilities: NDArray[np.float64], settings: object) -> None: ...

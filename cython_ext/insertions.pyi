import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def extract(source: object, target: object, links: object, sentences: _Ints) -> tuple[_Ints, _Ints]: ...

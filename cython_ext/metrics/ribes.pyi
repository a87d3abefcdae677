import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def ribes(offsets: _Ints, words: _Ints, r_offsets: _Ints, r_words: _Ints, sentences: _Ints) -> NDArray[np.float64]: ...

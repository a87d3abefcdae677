import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def count_edits(offsets: _Ints, words: _Ints, r_offsets: _Ints, r_words: _Ints, sentences: _Ints) -> _Ints: ...

import numpy as np
from numpy.typing import NDArray

from cython_ext.lm.ngrams import Table

def lacking_context(table: Table, words: NDArray[np.int32]) -> int: ...

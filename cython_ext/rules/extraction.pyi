from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.rules.corpus import Corpus

LONGEST_SOURCE: int
LONGEST_TARGET: int
LARGEST_CHUNK: int
ROOTS: np.dtype[Any]

def find_occurrences(
    corpus: Corpus, short_spans: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int64], NDArray[Any]]: ...

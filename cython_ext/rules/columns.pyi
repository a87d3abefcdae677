from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.rules.corpus import Corpus
from cython_ext.rules.scores import WordTable

SOURCE: np.dtype[Any]

def write_columns(
    corpus: Corpus, word_table: WordTable, candidates: NDArray[Any], target_counts: NDArray[np.int32], n_counted: int
) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]: ...

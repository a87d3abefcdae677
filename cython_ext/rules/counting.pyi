from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.rules.corpus import Corpus

_Ints = NDArray[np.int32]
_Hashes = NDArray[np.uint64]

def count_rules(
    corpus: Corpus, occurrences: NDArray[Any], offsets: _Ints, least_count: int
) -> tuple[NDArray[Any], _Hashes, _Hashes]: ...
def count_targets(wanted: _Hashes, seen: _Hashes) -> _Ints: ...
def word_candidates(
    corpus: Corpus, pairs: _Ints, sources: _Ints, targets: _Ints, source_counts: _Ints
) -> NDArray[Any]: ...

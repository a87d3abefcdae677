from typing import Any

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def sort_by_bucket(rows: NDArray[Any], buckets: _Ints, n_buckets: int) -> tuple[NDArray[Any], _Ints]: ...
def hash_buckets(hashes: NDArray[np.uint64], n_buckets: int) -> _Ints: ...

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.scan.tokens import Interner

_Ints = NDArray[np.int32]

NO_HEAD: int

def scan_conll(
    block: bytes, interner: Interner, morphology: bool, places: list[int], n_declared: int
) -> tuple[dict[str, Any], _Ints, _Ints]: ...

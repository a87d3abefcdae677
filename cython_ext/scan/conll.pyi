from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.scan.tokens import Interner

def scan_conll(block: bytes, interner: Interner, morphology: bool) -> tuple[dict[str, Any], NDArray[np.int32]]: ...

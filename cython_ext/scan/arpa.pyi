import numpy as np
from numpy.typing import NDArray

from cython_ext.scan.tokens import Interner

def scan_entries(
    block: bytes, interner: Interner, order: int, is_highest: bool
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...

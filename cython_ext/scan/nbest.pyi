from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.scan.tokens import Interner

_Columns = dict[str, Any]

def bare_text(text: bytes) -> bytes: ...
def scan_nbest(
    block: bytes,
    symbols: Interner,
    names: Interner,
    layout: NDArray[np.int32] | None,
    n_declared: int,
    want_trees: bool,
    want_links: bool,
) -> tuple[_Columns, _Columns, _Columns, _Columns, _Columns]: ...

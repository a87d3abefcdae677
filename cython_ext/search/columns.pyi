from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

class Columns(NamedTuple):
    offsets: _Ints
    words: _Ints
    tags: _Ints
    labels: _Ints
    heads: _Ints
    link_offsets: _Ints
    link_sources: _Ints
    link_targets: _Ints

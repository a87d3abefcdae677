from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def build_trie(by_length: Sequence[Iterable[NDArray[Any]]]) -> dict[str, NDArray[np.int32]]: ...

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.search.columns import Columns
from cython_ext.search.floating import FloatingSubtrees

class Hypergraph:
    rules: Columns
    edges: list[dict[str, Any]]
    bundles: list[dict[str, Any]]
    def __init__(
        self,
        floating: FloatingSubtrees,
        table: object,
        root_keys: NDArray[np.int64],
        settings: object,
        check_cancelled: Callable[[], None],
    ) -> None: ...
    def add_local_scores(self, scores: NDArray[np.float64]) -> None: ...

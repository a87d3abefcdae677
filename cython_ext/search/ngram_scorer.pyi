import numpy as np
from numpy.typing import NDArray

from cython_ext.containers.memo import Memo
from cython_ext.search.scorer import CompiledScorer, RuleItems

class StringScorer(CompiledScorer):
    def __init__(
        self, rules: RuleItems, ids: NDArray[np.int32], shares: NDArray[np.float64], memo: Memo, markers: dict[str, int]
    ) -> None: ...

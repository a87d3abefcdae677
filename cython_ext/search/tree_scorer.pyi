from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cython_ext.containers.memo import Memo
from cython_ext.search.scorer import CompiledScorer, RuleItems
from cython_ext.trees.events import Extractor

class TreeScorer(CompiledScorer):
    def __init__(
        self, rules: RuleItems, heads: NDArray[np.int32], items: object, extractor: Extractor, memos: Sequence[Memo]
    ) -> None: ...

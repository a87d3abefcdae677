import numpy as np
from numpy.typing import NDArray

from cython_ext.search.chart import Chart
from cython_ext.search.columns import Columns

class KBest:
    def __init__(self, chart: Chart, most: int) -> None: ...
    def trees(self) -> Columns: ...
    def scores(self, local_scores: NDArray[np.float64]) -> NDArray[np.float64]: ...

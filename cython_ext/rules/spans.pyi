import numpy as np
from numpy.typing import NDArray

def find_spans(heads: NDArray[np.int32], short_spans: int) -> NDArray[np.int32]: ...

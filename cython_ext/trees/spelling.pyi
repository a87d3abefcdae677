import numpy as np
from numpy.typing import NDArray

def nesting(trees: object) -> NDArray[np.int32]: ...

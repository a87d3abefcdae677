import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

def aligned_arcs(source: object, target: object, links: object, sentences: _Ints) -> _Ints: ...
def gaps(trees: object, tree_of: _Ints, parents: _Ints, without: _Ints) -> tuple[_Ints, _Ints, _Ints]: ...

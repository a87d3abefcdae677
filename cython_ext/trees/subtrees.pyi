import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]

SIZES: dict[str, int]
OUTLINE_WORDS: int

def outlines(trees: object) -> _Ints: ...
def neighbours(source: object) -> _Ints: ...
def relation(around: _Ints, word: int, other: int) -> tuple[int, int]: ...

class Encoder:
    feed: tuple[dict[str, _Ints], _Ints, _Ints, _Ints]
    def __init__(self, examples: object, source_ids: _Ints, target_ids: _Ints, alone: bool) -> None: ...

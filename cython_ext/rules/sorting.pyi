from typing import Any

import numpy as np
from numpy.typing import NDArray

from cython_ext.rules.corpus import Corpus

_Ints = NDArray[np.int32]
_Longs = NDArray[np.int64]

def order_keys(corpus: Corpus, packed: NDArray[Any], phrases: NDArray[Any], phrase_offsets: _Longs) -> _Longs: ...
def word_keys(words: _Ints) -> _Longs: ...
def find_buckets(bounds: _Longs, keys: _Longs) -> _Ints: ...
def unpack_occurrences(
    corpus: Corpus, packed: NDArray[Any], cuts: _Ints, first_pairs: _Ints, phrases: NDArray[Any], phrase_offsets: _Longs
) -> NDArray[Any]: ...
def number_sources(corpus: Corpus, occurrences: NDArray[Any]) -> tuple[_Ints, int]: ...

import numpy as np
from numpy.typing import NDArray

from cython_ext.network.halves import Plan

_Ints = NDArray[np.int32]
_Floats = NDArray[np.float32]

VARIANTS: tuple[str, ...]
ACTIVATIONS: tuple[str, ...]
PADDING: int

class Kernel:
    name: str
    def __init__(self, name: str) -> None: ...
    def fill(self, x: _Floats, ids: _Ints, weights: _Floats, first: int, table: _Floats, start: int, /) -> None: ...
    def sum_rows(self, table: _Floats, rows: _Ints, bias: _Floats, activation: str) -> _Floats: ...
    def outputs(self, hidden: _Floats, weights: _Floats, bias: _Floats, targets: _Ints) -> _Floats: ...
    def follow(
        self,
        plan: Plan,
        hidden_bias: _Floats,
        activation: str,
        weights: _Floats,
        bias: _Floats,
        table: _Floats,
        rows: _Ints,
        column: int,
        /,
    ) -> _Floats: ...
    def log_sum_exp(self, x: _Floats, bias: _Floats) -> _Floats: ...
    def sparse_log_sum_exp(self, hidden: _Floats, weights: _Floats, bias: _Floats) -> NDArray[np.float64]: ...
    def products(self, x: _Floats, vector: _Floats) -> _Floats: ...
    def gather_affine(
        self, tables: list[_Floats], widths: list[int], rows: _Ints, weights: _Floats, bias: _Floats, activation: str
    ) -> _Floats: ...

def running_sums(x: _Floats, offsets: _Ints) -> tuple[_Floats, _Floats]: ...

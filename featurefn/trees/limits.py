"""Refusing, with its line, a tree that is past a limit."""

import numpy as np

from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.io.files import Block
from featurefn.trees.columns import Trees

MOST_DEPENDENTS = 1000  # of a word, for the insertion model
_SHORT = 300  # words; no shorter tree can be past a limit


def check_limits(trees: Trees, block: Block, lines: Array | None = None, for_insertion: bool = False) -> None:
    """`lines` has each tree's line within the block; by default there is a tree per line."""
    if len(trees.words) < _SHORT:
        return
    for row in np.flatnonzero(trees.lengths >= _SHORT).tolist():
        line = row if lines is None else lines[row]
        try:
            heads = trees.take([row]).projective().heads
        except InputError as error:
            raise block.error(line, str(error)) from None
        if for_insertion and np.bincount(heads + 1)[1:].max(initial=0) > MOST_DEPENDENTS:
            raise block.error(line, f"a word has over {MOST_DEPENDENTS} dependents; check this tree's heads")

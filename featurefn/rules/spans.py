"""The source spans that rules and hypotheses may cover."""

from collections.abc import Sequence

import numpy as np

from featurefn.arrays import Ints

START, END, ROOT, WHOLE, CROSSING = range(5)
"""The columns of a cell. ROOT is its one word with a head outside it, or -1 if it has several. WHOLE marks a
complete subtree. CROSSING marks a span that the tree does not suggest."""


LEFT_HEAD, RIGHT_HEAD, SIBLINGS = range(3)


def find_splits(cells: Ints, heads: Sequence[int]) -> Ints:
    """Rows of a cell, a left and a right cell that make it up, and which of them heads the other."""
    rows = cells.tolist()
    numbers = {(row[START], row[END]): number for number, row in enumerate(rows)}
    beginning: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for number, row in enumerate(rows):
        beginning[row[START]].append(number)
    splits = []
    for left, (start, middle, *_) in enumerate(rows):
        for right in beginning[middle]:
            if (cell := numbers.get((start, rows[right][END]))) is not None:
                root = rows[cell][ROOT]
                splits.append((cell, left, right, SIBLINGS if root < 0 else LEFT_HEAD if root < middle else RIGHT_HEAD))
    return np.array(splits, np.int32).reshape(-1, 4)

"""The source spans that rules and hypotheses may cover."""

from collections.abc import Sequence

import numpy as np

from cython_ext.shape import extents
from featurefn.arrays import Ints, offsets_of

START, END, ROOT, WHOLE, CROSSING = range(5)
"""The columns of a cell. ROOT is its one word with a head outside it, or -1 if it has several. WHOLE marks a
complete subtree. CROSSING marks a span that the tree does not suggest."""

LONGEST_RUN = 6  # of siblings. Longer runs grow from the head, first leftwards, which keeps cells linear in number


def find_cells(tree_heads: Ints, short: int) -> Ints:
    """A projective tree's cells, shortest first: each run of siblings, with or without their head between them,
    and every span of up to `short` words."""
    n, heads = len(tree_heads), tree_heads.tolist()
    starts, ends = (column.tolist() for column in extents(offsets_of([n]), tree_heads))
    rows: list[list[int]] = [[] for _ in range(n + 1)]  # each word with its dependents; last, the roots
    for word, head in enumerate(heads):
        rows[word].append(word)
        rows[head].append(word)
    cells: dict[tuple[int, int], tuple[int, ...]] = {}
    for head, row in enumerate(rows):
        own = row.index(head) if head < n else -1
        edges = [*(word if word == head else starts[word] for word in row), ends[head] if head < n else n]
        runs = [(i, j) for i in range(len(row)) for j in range(i + 1, min(i + LONGEST_RUN, len(row)) + 1)]
        if len(row) > LONGEST_RUN:
            runs += [(i, own + 1) for i in range(own)] + [(0, j) for j in range(max(own, 0) + 1, len(row) + 1)]
        for i, j in runs:
            root = head if i <= own < j else row[i] if j == i + 1 else -1
            whole = root >= 0 and (starts[root], ends[root]) == (edges[i], edges[j])
            cells[edges[i], edges[j]] = root, whole, 0
    for start in range(n):
        for end in range(start + 2, min(start + short, n) + 1):
            if (start, end) not in cells:
                roots = [word for word in range(start, end) if not start <= heads[word] < end]
                cells[start, end] = roots[0] if len(roots) == 1 else -1, 0, 1
    order = sorted(cells, key=lambda span: (span[1] - span[0], span[0]))
    return np.array([(*span, *cells[span]) for span in order], np.int32).reshape(-1, 5)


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

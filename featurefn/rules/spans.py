"""The source spans that rules and hypotheses may cover."""

from collections.abc import Sequence

import numpy as np

from cython_ext.trees.shape import extents
from featurefn.arrays import Array, Ints, owners, ranks_within

START, END, ROOT, WHOLE, CROSSING = range(5)
"""The columns of a cell. ROOT is its one word with a head outside it, or -1 if it has several. WHOLE marks a
complete subtree. CROSSING marks a span that the tree does not suggest."""

LONGEST_RUN = 6  # of siblings. Longer runs grow from the head, first leftwards, which keeps cells linear in number


def _runs(trees: Ints, firsts: Ints, heads: Ints, starts: Ints, ends: Ints) -> Array:
    """The cells that the trees suggest, some twice. Spans and roots count within the batch."""
    words, n = np.arange(len(heads)), len(heads)
    # A word is in its own row, for itself, and in that of its head, for its subtree. A tree's roots are a row too.
    row = np.concatenate([words, np.where(heads < 0, n + trees, heads + firsts)])
    order = np.lexsort((np.tile(words, 2), row))
    row, word, is_head, members = row[order], order % n, order < n, np.arange(2 * n)
    first = members - ranks_within(row)
    own = np.append(np.flatnonzero(is_head), 0)[row.clip(max=n)]
    lefts, rights = members[:, None].repeat(LONGEST_RUN, 1), members[:, None] + np.arange(LONGEST_RUN)
    is_run = np.append(row, [-1] * LONGEST_RUN)[rights] == row[:, None]
    is_before = (row < n) & (members < own)
    i = np.concatenate([lefts[is_run], np.where(is_before, members, first)])
    j = np.concatenate([rights[is_run], np.where(is_before, own, members)])
    root = np.where((row[i] < n) & (i <= own[i]) & (own[i] <= j), row[i], np.where(i == j, word[i], -1))
    start, end = np.where(is_head, word, starts[word])[i], np.where(is_head, word + 1, ends[word])[j]
    whole = (root >= 0) & (starts[root] == start) & (ends[root] == end)
    return np.column_stack([start, end, root, whole, np.zeros_like(root)])


def _spans(firsts: Ints, heads: Ints, length: int) -> Array:
    """Every span of this length within a tree, likewise."""
    start = np.flatnonzero(firsts[length - 1 :] == firsts[: max(len(firsts) - length + 1, 0)])
    places = heads[start[:, None] + np.arange(length)] - (start - firsts[start])[:, None]
    is_root = (places < 0) | (places >= length)
    root = np.where(is_root.sum(axis=1) == 1, start + is_root.argmax(axis=1), -1)
    return np.column_stack([start, start + length, root, np.zeros_like(root), np.ones_like(root)])


def find_cells(offsets: Ints, heads: Ints, short: int) -> tuple[Ints, Ints]:
    """The cells of projective trees: each run of siblings, with or without their head between them, and every span
    of up to `short` words. Offsets cut them into trees, and within one they come by start, then by end."""
    trees = owners(offsets)
    firsts = offsets[trees]
    runs = _runs(trees, firsts, heads, *(column + firsts for column in extents(offsets, heads)))
    cells = np.vstack([runs, *(_spans(firsts, heads, length) for length in range(2, short + 1))])
    cells = cells[np.unique(cells[:, START] << 32 | cells[:, END], return_index=True)[1]].astype(np.int32)
    cuts = cells[:, START].searchsorted(offsets).astype(np.int32)
    cells[:, : ROOT + 1] -= firsts[cells[:, START], None]
    cells[:, ROOT] = cells[:, ROOT].clip(-1)
    return cuts, cells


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

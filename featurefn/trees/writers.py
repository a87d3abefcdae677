"""Writing trees."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from featurefn.arrays import Array
from featurefn.symbols import escape
from featurefn.trees.columns import Trees


def _as_words(strings: Sequence[str]) -> Array:
    return np.array([escape(string) for string in strings], object)


def _as_labels(strings: Sequence[str]) -> Array:
    """Moses's models know tags such as `''` unescaped, so only what would break the format is escaped."""
    return np.array([escape(s) if set(s) & set("[]|& ") else s for s in strings], object)


def to_brackets(trees: Trees) -> Iterator[str]:
    """Each tree, made projective, in the style of Moses's decoder. Several pieces are glued under `Q`."""
    trees = trees.projective()
    words, names = trees.symbols.map(_as_words), trees.symbols.map(_as_labels)
    for tree in range(len(trees)):
        rows = slice(*trees.offsets[tree : tree + 2])
        group_rows = slice(*trees.group_offsets[tree : tree + 2])
        heads, n = trees.heads[rows].tolist(), rows.stop - rows.start
        # Nodes are the words, then the groups.
        labels = [*names[trees.labels[rows]], *names[trees.group_labels[group_rows]]]
        above = [*trees.groups[rows].tolist(), *trees.group_parents[group_rows].tolist()]
        text: list[str] = []
        open_nodes: list[int] = []
        pieces = 0
        for word, (tag, form) in enumerate(zip(names[trees.tags[rows]], words[trees.words[rows]], strict=True)):
            node, governor, path = word if labels[word] else heads[word], -1, []
            while node >= 0 and node not in open_nodes:
                path.append(node)
                governor = heads[node] if node < n else governor
                node = n + above[node] if above[node] >= 0 else governor
            kept = open_nodes.index(node) + 1 if node >= 0 else 0
            pieces += not kept
            text += ["]" * (len(open_nodes) - kept), *(f" [{labels[new]}" for new in reversed(path))]
            text.append(f" [{tag} {form}]")
            open_nodes[kept:] = reversed(path)
        line = "".join(text) + "]" * len(open_nodes)
        yield f"[Q{line}]" if pieces > 1 else line[1:]


def to_conllu(trees: Trees) -> Iterator[str]:
    """Each tree's lines, which a blank line must follow. Tags go in XPOS; a tree with no words is a comment."""
    names = trees.symbols.strings
    for first, end in pairwise(trees.offsets.tolist()):
        rows = zip(*(c[first:end].tolist() for c in (trees.words, trees.tags, trees.heads, trees.labels)), strict=True)
        yield (
            "".join(
                f"{number}\t{names[word]}\t_\t_\t{names[tag]}\t_\t{head + 1}\t{names[label] or 'dep'}\t_\t_\n"
                for number, (word, tag, head, label) in enumerate(rows, 1)
            )
            or "# no words\n"
        )

"""Writing translations."""

from collections.abc import Iterator, Sequence

import numpy as np

from featurefn.arrays import Flags
from featurefn.decoder.search import Decoded
from featurefn.features.model import LinearModel
from featurefn.features.sparse import spell_sparse
from featurefn.io.escaping import escape
from featurefn.trees import Trees, to_brackets


def _are_root(labels: Sequence[str]) -> Flags:
    return np.array([label.lower() == "root" for label in labels], bool)


def best_tree(decoded: Decoded) -> Trees:
    """A rule from the top of a sentence may be used lower down. There its label `root` becomes `dep`."""
    assert decoded.translations.trees is not None
    tree = decoded.translations.trees.take([0])
    is_misplaced = tree.symbols.map(_are_root)[tree.labels] & (tree.heads >= 0)
    if not is_misplaced.any():
        return tree
    return tree.unchecked(labels=np.where(is_misplaced, np.int32(tree.symbols.add("dep")), tree.labels))


def nbest_lines(number: int, decoded: Decoded, model: LinearModel) -> Iterator[str]:
    """Lines of a Moses n-best list, with alignments and trees."""
    batch = decoded.translations
    assert batch.trees is not None and batch.links is not None
    template = model.template(model.columns).lstrip()
    links = [f"{source}-{target}" for source, target in zip(batch.links.source, batch.links.target, strict=True)]
    for row, (tokens, tree) in enumerate(zip(batch.text.tokens(), to_brackets(batch.trees), strict=True)):
        scores = template % tuple(decoded.dense[row]) + spell_sparse(decoded.sparse[row])
        own = " ".join(links[batch.links.offsets[row] : batch.links.offsets[row + 1]])
        yield " ||| ".join(
            [str(number), " ".join(map(escape, tokens)), scores, f"{decoded.totals[row]:.7g}", own, tree]
        )

"""Writing translations."""

from collections.abc import Iterator

from featurefn.decoder.search import Decoded
from featurefn.features.model import LinearModel
from featurefn.features.sparse import spell_sparse
from featurefn.io.escaping import escape
from featurefn.trees import to_brackets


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

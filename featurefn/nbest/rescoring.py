"""Reranking an n-best list."""

from collections.abc import Iterator

import numpy as np

from featurefn.arrays import argmax_ragged
from featurefn.features.config import Config, read_config
from featurefn.features.model import model_scores
from featurefn.features.sparse import spell_sparse
from featurefn.io.files import PathLike
from featurefn.nbest.foreign import restore_bars
from featurefn.nbest.model import ListModel
from featurefn.text import Parser
from featurefn.trees import read_trees


def rescore(
    config: Config | PathLike,
    nbest: PathLike,
    source: PathLike | None = None,
    *,
    best: bool = False,
    format: str | None = None,
    list_format: str | None = None,
    parser: Parser | None = None,
    threads: int | None = None,
) -> Iterator[str]:
    """The list's lines with the configuration's features added, new totals, and each sentence sorted anew.

    With `best`, each sentence's winning text instead, as the list spells it. `format` is that of `source`.
    A `parser` gives trees to candidates that have none.
    """
    model = ListModel(read_config(config), nbest, threads, list_format, parser)
    template = f"%b{model.template(model.computed)}%b ||| %.7g%b".encode()
    for scored in model.score_lists(None if source is None else read_trees(source, format)):
        lists, data = scored.lists, scored.lists.block.data
        totals = model_scores(scored.dense, scored.sparse, model.weights(lists.names))
        if best:
            spans = lists.spans[argmax_ragged(lists.offsets, totals), 1:3]
            texts = (data[start:end].decode() for start, end in spans.tolist())
            yield from texts if model.format == "nbest" else map(restore_bars, texts)
            continue
        order = np.lexsort((-totals, lists.translations.sentences))
        values = np.column_stack([scored.dense[:, lists.dense.shape[1] :], totals])[order]
        sparse = [spell_sparse(scored.added[row]).encode() for row in order] if scored.added else [b""] * len(order)
        for span, (*row, total), more in zip(lists.spans[order].tolist(), values.tolist(), sparse, strict=True):
            yield (template % (data[span[0] : span[3]], *row, more, total, data[span[4] : span[5]])).decode()

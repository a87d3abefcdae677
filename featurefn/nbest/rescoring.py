"""Reranking an n-best list."""

import re
from collections.abc import Iterator

import numpy as np

from featurefn.arrays import Doubles, argmax_ragged
from featurefn.features.config import Config, read_config
from featurefn.features.model import model_scores
from featurefn.features.sparse import spell_sparse
from featurefn.io.files import PathLike
from featurefn.nbest.model import ListModel, ListOptions, ScoredLists
from featurefn.text import Parser
from featurefn.trees import read_trees

_FEATURE = re.compile(rb"\s*(\S+)[=:](\s+\S*[^\s=:](?!\S))*")  # a name and its values


def _without_stale(head: bytes, model: ListModel) -> bytes:
    """A line up to its total, without the values that we compute."""
    start, bars, features = head.rpartition(b"|||")
    return (
        start + bars + _FEATURE.sub(lambda found: b"" if model.is_computed(found[1].decode()) else found[0], features)
    )


def _lines(scored: ScoredLists, totals: Doubles, model: ListModel) -> Iterator[str]:
    lists = scored.lists
    assert lists.fields is not None
    template = f"%b{model.template(model.computed)}%b ||| %.7g%b".encode()
    order = np.lexsort((-totals, lists.translations.sentences))
    values = np.column_stack([scored.dense[:, sum(model.kept.values()) :], totals])[order].tolist()
    sparse = [spell_sparse(scored.added[row]).encode() for row in order] if scored.added else [b""] * len(order)
    has_stale = model.kept != model.listed or (scored.added is not None and len(lists.scores.sparse.values) > 0)
    for (head, tail), (*row, total), more in zip(lists.fields(order), values, sparse, strict=True):
        yield (template % (_without_stale(head, model) if has_stale else head, *row, more, total, tail)).decode()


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
    any_scheme: bool = False,
) -> Iterator[str]:
    """The list's lines with the configuration's features added, new totals, and each sentence sorted anew.

    With `best`, each sentence's winning text instead, as the list spells it. `format` is that of `source`.
    A `parser` gives trees to candidates that have none. With `any_scheme`, tags or labels that a model does not know
    are no error.
    """
    sources = None if source is None else read_trees(source, format, for_insertion=True)
    model = ListModel(read_config(config), nbest, ListOptions(sources, list_format, parser, threads, any_scheme))
    for scored in model.score_lists():
        lists = scored.lists
        totals = model_scores(scored.dense, scored.sparse, model.weights(lists.scores.names)) + scored.remainders
        yield from lists.spell(argmax_ragged(lists.offsets, totals)) if best else _lines(scored, totals, model)

"""Tuning with our own decoder."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np

from featurefn.arrays import offsets_of, owners
from featurefn.decoder import Decoded, Decoder
from featurefn.features.sparse import Sparse
from featurefn.io.files import PathLike
from featurefn.nbest.candidates import NBest, Origin
from featurefn.runtime.progress import progress
from featurefn.symbols import Symbols
from featurefn.trees import Trees
from tuning.drivers.identity import Identity, run_key
from tuning.drivers.job import Job, Judge
from tuning.drivers.rounds import ROUNDS, Callback, Decoding, History, run_rounds
from tuning.optimisers.candidates import Candidates

NBEST = 100

_BATCH = 500  # sentences


def _as_lists(decoded: Sequence[Decoded], first: int, source: PathLike) -> NBest:
    """Of sentences from number `first` on."""
    trees = Trees.join([each.translations.trees for each in decoded if each.translations.trees is not None])
    sentences = first + owners(offsets_of([len(each.dense) for each in decoded]))
    lists = NBest.of_trees(Origin(f"the translation of {source}", "nbest", False, True), 0, sentences + 1, trees)
    return replace(lists, translations=replace(lists.translations, sentences=sentences))


def tune_decoder(
    config: PathLike,
    source: PathLike,
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    rounds: int = ROUNDS,
    search: dict[str, Any] | None = None,
    callback: Callback | None = None,
    **keywords: Any,
) -> History:
    """Writes the configuration with the weights that decoded the tuning set best, the given ones included.

    `search` overrides the system's `SearchSettings`. `callback` gets the history after each round, and ends the run
    by returning true. An interrupted run resumes after its last whole round. The keywords are as for `tune`.
    """
    job = Job.checked(config, reference, output, keywords | {"source": source})
    decoder = Decoder(job.config, **search or {})
    trees = job.read_source()
    assert trees is not None
    references = job.read_references(decoder.table.symbols)
    references.check_count(source, len(trees))
    decoder.review(trees, job.options.any_scheme)
    decoder.model.tuneable(Symbols(), job.settings.freeze)  # refuses a misspelt name before decoding

    def decode(history: History) -> Decoding:
        decoder.weights = decoder.model.given | history.weights[-1]
        judge = Judge(job, references)
        parts: list[Candidates] = []
        found = progress(decoder.decode(trees, NBEST, job.options.threads), "decoding", len(trees))
        for number, decoded in enumerate(batched(found, _BATCH, strict=False)):
            lists = _as_lists(decoded, number * _BATCH, source)
            dense = np.vstack([each.dense for each in decoded])
            sparse = Sparse.of([row for each in decoded for row in each.sparse], history.names)
            parts.append(Candidates(lists.offsets, dense, sparse, judge.statistics(lists)))
        judge.finish(lists.origin.path)
        return Decoding(Candidates.join(parts), decoder.model, ranked=True)

    key = run_key(job, references, decoder.settings, list(trees.tokens()), trees.heads.tolist())
    return run_rounds(decode, job, Identity(key, job), rounds, callback)

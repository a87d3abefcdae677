"""Tuning with our own decoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featurefn.arrays import offsets_of
from featurefn.decoder import Decoder
from featurefn.features.sparse import Sparse
from featurefn.io.files import PathLike
from featurefn.metrics import Metric
from featurefn.metrics.references import References
from featurefn.runtime.progress import progress
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import read_trees
from tuning.drivers.job import Job, moved_paths
from tuning.drivers.rounds import ROUNDS, Callback, Decoding, History, run_key, run_rounds
from tuning.optimisers.mira import Candidates, MiraSettings

NBEST = 100


def tune_decoder(
    config: PathLike,
    source: PathLike,
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    metric: str | Metric = "bleu",
    rounds: int = ROUNDS,
    settings: MiraSettings | None = None,
    search: dict[str, Any] | None = None,
    callback: Callback | None = None,
    parser: Parser | None = None,
    format: str | None = None,
    reference_format: str | None = None,
    threads: int | None = None,
) -> History:
    """Writes the configuration with the weights that decoded the tuning set best, the given ones included.

    `search` overrides the system's `SearchSettings`. `callback` gets the history after each round, and ends the run
    by returning true. An interrupted run resumes after its last whole round.
    """
    job = Job.checked(config, output, metric, settings, reference, source)
    moved, decoder = moved_paths(job.config, output), Decoder(job.config, **search or {})
    trees = read_trees(source, format)
    references = References.read(reference, reference_format, job.metric.needs_trees, decoder.table.symbols, parser)
    references.check_count(source, len(trees))
    decoder.warn_if_foreign(trees)
    decoder.model.tuneable(Symbols(), job.settings.freeze)  # refuses a misspelt name before decoding

    def decode(history: History) -> Decoding:
        decoder.weights, parts = decoder.model.given | history.weights[-1], []
        for number, decoded in enumerate(progress(decoder.decode(trees, NBEST, threads), "decoding", len(trees))):
            batch = replace(decoded.translations, sentences=np.full(len(decoded.dense), number, np.int32))
            sparse, statistics = Sparse.of(decoded.sparse, history.names), job.metric.statistics(batch, references)
            parts.append(Candidates(offsets_of([len(batch)]), decoded.dense, sparse, statistics))
        return Decoding(Candidates.join(parts), decoder.model, ranked=True)

    described = job.metric.name, job.metric.settings, job.settings, decoder.settings
    key = run_key(job.config, references, *described, list(trees.tokens()), trees.heads.tolist())
    return run_rounds(decode, job, moved, key, rounds, callback)

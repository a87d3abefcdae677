"""Tuning with a decoder: decode, merge the lists, run MIRA, and again."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from featurefn.arrays import Array
from featurefn.features.model import LinearModel
from featurefn.features.saving import write_config
from featurefn.features.sparse import Sparse
from featurefn.io.modelfile import ModelFile
from featurefn.runtime.resuming import Checkpoint, resumable
from featurefn.symbols import Symbols
from tuning.drivers.identity import Identity
from tuning.drivers.job import Job
from tuning.optimisers.candidates import Candidates
from tuning.optimisers.mira import mira

log = logging.getLogger(__name__)

ROUNDS = 8

Weights = dict[str, list[float]]


@dataclass
class History:
    """The rounds so far."""

    weights: list[Weights]  # that each round decoded with; last, those for the next
    scores: list[float] = field(default_factory=list)  # of each round's 1-best
    pool: Candidates | None = None
    names: Symbols = field(default_factory=Symbols)  # of sparse features
    columns: list[str] | None = None  # the name of each dense column of the pool

    @property
    def best(self) -> Weights:
        """The weights that really decoded best."""
        return self.weights[int(np.argmax(self.scores))]

    def add(self, new: Candidates, columns: list[str]) -> Candidates:
        """Merges a round's lists into the pool, and returns that. A decoder may list other features than before."""
        pool = self.pool
        if pool and self.columns not in (None, columns):
            assert self.columns is not None
            has_all = set(columns) <= set(self.columns)
            pool = replace(pool, dense=pool.dense[:, list(map(self.columns.index, columns))]) if has_all else None
        if pool and pool.dense.shape[1] == len(columns):
            new = pool.merged(new)
        elif self.pool:
            log.info("the lists have new features, so the earlier rounds' candidates are dropped")
        self.pool = new
        self.columns = columns
        return new

    def save(self, checkpoint: Checkpoint, identity: Identity) -> None:
        pool = self.pool
        assert pool is not None
        arrays: dict[str, Array] = {
            "offsets": pool.offsets,
            "dense": pool.dense,
            "statistics": pool.statistics,
            "remainders": pool.fixed,
        }
        arrays |= {f"sparse_{name}": array for name, array in pool.sparse._asdict().items()}
        own = {"weights": self.weights, "scores": self.scores, "names": self.names.strings, "columns": self.columns}
        checkpoint.save(own | identity.settings(), arrays)

    def restore(self, file: ModelFile) -> str:
        arrays = file.arrays
        sparse = Sparse(*(arrays[f"sparse_{name}"] for name in Sparse._fields))
        self.pool = Candidates(
            arrays["offsets"], arrays["dense"], sparse, arrays["statistics"], arrays.get("remainders")
        )
        self.columns = file.settings.get("columns")
        self.weights = file.settings["weights"]
        self.scores = file.settings["scores"]
        self.names.add_all(file.settings["names"])
        return f"round {len(self.scores)}"


Callback = Callable[[History], object]


@dataclass(frozen=True)
class Decoding:
    """One round's lists."""

    candidates: Candidates  # their sparse columns are ids of the history's names
    model: LinearModel
    ranked: bool  # whether each list's first candidate is the best by all features


def _add_round(history: History, found: Decoding, job: Job) -> None:
    new = found.candidates
    model = found.model
    names = history.names
    names.add_all(model.sparse_names)  # those that the lists lack are scaled with the rest
    history.weights[-1] = model.given | history.weights[-1]
    start = model.weights(names, history.weights[-1])
    best = new.statistics[new.offsets[:-1]].sum(axis=0) if found.ranked else new.chosen_statistics(start)
    history.scores.append(float(job.metric.objective(best)))
    pool = history.add(new, [f"{name} {column}" for name, columns in model.columns.items() for column in columns])
    number = len(history.scores)
    log.info("round %d: decoded %s %.2f; %d candidates", number, job.metric.goal, history.scores[-1], len(pool.dense))
    # The next decode is the judge, so MIRA moves on even where it cannot beat these weights on the lists.
    settings = replace(job.settings, seed=1000 * job.settings.seed + number * job.settings.runs, allow_worse=True)
    result = mira(pool, job.metric, start, settings, model.tuneable(names, settings.freeze))
    history.weights.append(history.weights[-1] | model.named(result.weights, names))


def run_rounds(
    decode: Callable[[History], Decoding], job: Job, identity: Identity, rounds: int, callback: Callback | None
) -> History:
    """Writes the configuration with the weights that decoded best. `decode` uses the history's last weights."""
    history = History([{name: list(line.values) for name, line in job.config.weights.items()}])
    with resumable(job.output) as folder:
        checkpoint = Checkpoint(folder, "tuning", "tuning", identity.key)
        checkpoint.resume(history.restore, identity.matches)
        # Weights that have been decoded would only bring the same lists again.
        while len(history.scores) < rounds and history.weights[-1] not in history.weights[:-1]:
            _add_round(history, decode(history), job)
            history.save(checkpoint, identity)
            if callback and callback(history):
                break
        log.info("keeping the weights of round %d", np.argmax(history.scores) + 1)
        write_config(job.config, job.output, history.best, job.paths)
    return history

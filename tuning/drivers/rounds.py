"""Tuning with a decoder: decode, merge the lists, run MIRA, and again."""

import hashlib
import json
import logging
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurefn.arrays import Array
from featurefn.features.config import Config
from featurefn.features.model import LinearModel
from featurefn.features.registry import files_of
from featurefn.features.sparse import Sparse
from featurefn.io.modelfile import ModelFile
from featurefn.io.output import write_lines
from featurefn.metrics.references import References
from featurefn.runtime.resuming import Checkpoint, resumable
from featurefn.symbols import Symbols
from tuning.drivers.job import Job
from tuning.optimisers.mira import Candidates, mira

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

    @property
    def best(self) -> Weights:
        """The weights that really decoded best."""
        return self.weights[int(np.argmax(self.scores))]

    def save(self, checkpoint: Checkpoint) -> None:
        assert self.pool is not None
        arrays: dict[str, Array] = {
            "offsets": self.pool.offsets,
            "dense": self.pool.dense,
            "statistics": self.pool.statistics,
        }
        arrays |= {f"sparse_{name}": array for name, array in self.pool.sparse._asdict().items()}
        checkpoint.save({"weights": self.weights, "scores": self.scores, "names": self.names.strings}, arrays)

    def restore(self, file: ModelFile) -> str:
        arrays = file.arrays
        sparse = Sparse(*(arrays[f"sparse_{name}"] for name in Sparse._fields))
        self.pool = Candidates(arrays["offsets"], arrays["dense"], sparse, arrays["statistics"])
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


def _digest(path: Path) -> int:
    """Of the file's size and of its first and last megabyte: enough to tell a retrained model."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
        file.seek(max(path.stat().st_size - (1 << 20), 0))
        return zlib.crc32(file.read(), zlib.crc32(start)) + (file.tell() << 32)


def _changed(settings: Any) -> dict[str, Any]:
    return {key: value for key, value in asdict(settings).items() if value != getattr(type(settings), key)}


def run_key(config: Config, references: References, *settings: object) -> str:
    """Equal for two runs that would decode the same lists, as far as we can see. A dataclass counts by its fields
    that are not at their defaults, so that a run resumes in a version that has more."""
    files = files_of(config)
    texts = [list(each.text.tokens()) for each in references.each]
    described = json.dumps(
        [config.lines, [_digest(f) for f in files if f.is_file()], texts, settings], default=_changed
    )
    return hashlib.blake2b(described.encode(), digest_size=16).hexdigest()


def run_rounds(
    decode: Callable[[History], Decoding],
    job: Job,
    moved: Mapping[str, Mapping[str, str]],
    key: str,
    rounds: int,
    callback: Callback | None,
) -> History:
    """Writes the configuration with the weights that decoded best. `decode` uses the history's last weights."""
    config, output, metric, settings = job.config, job.output, job.metric, job.settings
    history = History([{name: list(line.values) for name, line in config.weights.items()}])
    with resumable(output) as folder:
        checkpoint = Checkpoint(folder, "tuning", "tuning", key)
        checkpoint.resume(history.restore)
        # Weights that have been decoded would only bring the same lists again.
        while len(history.scores) < rounds and history.weights[-1] not in history.weights[:-1]:
            found = decode(history)
            new, model, names = found.candidates, found.model, history.names
            history.weights[-1] = model.given | history.weights[-1]
            start, free = model.weights(names, history.weights[-1]), model.tuneable(names, settings.freeze)
            best = new.statistics[new.offsets[:-1]].sum(axis=0) if found.ranked else new.chosen_statistics(start)
            history.scores.append(float(metric.objective(best)))
            history.pool, number = history.pool.merged(new) if history.pool else new, len(history.scores)
            log.info(
                "round %d: decoded %s %.2f; %d candidates",
                number,
                metric.goal,
                history.scores[-1],
                len(history.pool.dense),
            )
            # The next decode is the judge, so MIRA moves on even where it cannot beat these weights on the lists.
            this_round = replace(settings, seed=1000 * settings.seed + number * settings.runs, allow_worse=True)
            result = mira(history.pool, metric, start, this_round, free)
            history.weights.append(history.weights[-1] | model.named(result.weights, names))
            history.save(checkpoint)
            if callback and callback(history):
                break
        log.info("keeping the weights of round %d", np.argmax(history.scores) + 1)
        write_lines(output, config.render(history.best, moved))
    return history

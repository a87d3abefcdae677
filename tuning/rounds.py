"""Tuning with the decoder: decode, merge the lists, run MIRA, and again."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurefn.arrays import Array, Doubles, offsets_of
from featurefn.config import read_config
from featurefn.decoder import Decoder
from featurefn.features.registry import path_options
from featurefn.features.sparse import Sparse
from featurefn.files import PathLike, check_output, write_lines
from featurefn.modelfile import ModelFile, open_model
from featurefn.progress import progress
from featurefn.schedule import Run, resumable
from featurefn.symbols import Symbols
from featurefn.trees import Trees, read_trees
from tuning.metrics import Metric, References, parse_metric
from tuning.mira import Candidates, MiraSettings, mira
from tuning.tuner import moved_paths

log = logging.getLogger(__name__)

ROUNDS = 8
NBEST = 100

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

    def save(self, path: Path, key: str) -> None:
        assert self.pool is not None
        arrays: dict[str, Array] = {
            "offsets": self.pool.offsets,
            "dense": self.pool.dense,
            "statistics": self.pool.statistics,
        }
        arrays |= {f"sparse_{name}": array for name, array in self.pool.sparse._asdict().items()}
        path.parent.mkdir(exist_ok=True)
        ModelFile(
            "tuning", {"key": key, "weights": self.weights, "scores": self.scores, "names": self.names.strings}, arrays
        ).save(path)

    def resume(self, path: Path, key: str) -> None:
        with open_model(path, "tuning") as file:
            if file.settings["key"] != key:
                log.info("%s is from other data or settings; starting afresh", path)
                return
            arrays, self.weights, self.scores = file.arrays, file.settings["weights"], file.settings["scores"]
            sparse = Sparse(*(arrays[f"sparse_{name}"] for name in Sparse._fields))
            self.pool = Candidates(arrays["offsets"], arrays["dense"], sparse, arrays["statistics"])
            self.names.add_all(file.settings["names"])
        log.info("resuming from %s after round %d", path, len(self.scores))


def decode_candidates(
    decoder: Decoder, source: Trees, metric: Metric, references: References, names: Symbols, n: int, threads: int | None
) -> Candidates:
    """The decoder's lists, with their statistics. Read the references with the symbols of its table."""
    parts = []
    for number, decoded in enumerate(progress(decoder.decode(source, n, threads), "decoding", len(source))):
        batch = replace(decoded.translations, sentences=np.full(len(decoded.dense), number, np.int32))
        sparse = Sparse.of(decoded.sparse, names)
        parts.append(Candidates(offsets_of([len(batch)]), decoded.dense, sparse, metric.statistics(batch, references)))
    return Candidates.join(parts)


def _run_key(decoder: Decoder, source: Trees, references: References, *settings: object) -> str:
    config = decoder.model.config
    files = [
        (line.folder / line.options[key]).stat() for line in config.features.values() for key in path_options(line)
    ]
    described = config.lines, decoder.settings, settings, [(file.st_size, file.st_mtime_ns) for file in files]
    texts = [*source.tokens(), *references.text.tokens(), source.heads.tolist()]
    return hashlib.blake2b(repr((described, texts)).encode(), digest_size=16).hexdigest()


def tune_decoder(
    config: PathLike,
    source: PathLike,
    reference: PathLike,
    output: PathLike,
    *,
    metric: str = "bleu",
    rounds: int = ROUNDS,
    settings: MiraSettings | None = None,
    search: dict[str, Any] | None = None,
    format: str | None = None,
    reference_format: str | None = None,
    threads: int | None = None,
) -> History:
    """Writes the configuration with the weights that decoded the tuning set best, the given ones included.

    `search` overrides the system's `SearchSettings`. An interrupted run resumes after its last whole round.
    """
    check_output(output, [config, source, reference])
    objective, given, settings = parse_metric(metric), read_config(config), settings or MiraSettings()
    moved, decoder, trees = moved_paths(given, output), Decoder(given, **search or {}), read_trees(source, format)
    references = References.read(reference, reference_format, objective.needs_trees, decoder.table.symbols)
    references.check_count(source, len(trees))
    history, model, key = (
        History([decoder.weights]),
        decoder.model,
        _run_key(decoder, trees, references, metric, settings),
    )
    with resumable(output, Run()) as run:
        checkpoint = run.checkpoints and run.checkpoints / "tuning.checkpoint"
        if checkpoint and checkpoint.exists():
            history.resume(checkpoint, key)
        # Weights that have been decoded would only bring the same lists again.
        while len(history.scores) < rounds and history.weights[-1] not in history.weights[:-1]:
            decoder.weights = history.weights[-1]
            found = decode_candidates(decoder, trees, objective, references, history.names, NBEST, threads)
            history.scores.append(float(objective.score(found.statistics[found.offsets[:-1]].sum(axis=0))))
            history.pool = history.pool.merged(found) if history.pool else found
            log.info(
                "round %d: decoded %s %.2f; %d candidates",
                len(history.scores),
                objective.name,
                history.scores[-1],
                len(history.pool.dense),
            )
            start: Doubles = model.weights(history.names, decoder.weights)
            # The next decode is the judge, so MIRA moves on even where it cannot beat these weights on the lists.
            this_round = replace(settings, seed=1000 * settings.seed + len(history.scores), allow_worse=True)
            result = mira(history.pool, objective, start, this_round, model.tuneable)
            history.weights.append(decoder.weights | model.named(result.weights, history.names))
            if checkpoint:
                history.save(checkpoint, key)
        log.info("keeping the weights of round %d", np.argmax(history.scores) + 1)
        write_lines(output, given.render(history.best, moved))
    return history

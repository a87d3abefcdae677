"""From aligned trees to a trained insertion model."""

from dataclasses import replace

import numpy as np

from featurefn.errors import InputError
from featurefn.insertion.examples import extract_examples
from featurefn.insertion.inputs import count_vocabularies
from featurefn.insertion.model import InsertionModel
from featurefn.schedule import Run, Schedule, hold_out
from featurefn.trees import ParallelTrees

ARCHITECTURES = ("paper",)
SCHEDULE = Schedule(epochs=10, batch_size=512, learning_rate=0.012, weight_decay=0.05, patience=10)


def _with_thinned(pairs: ParallelTrees, seed: int) -> ParallelTrees:
    """Two copies of the pairs, each target word hidden in one: it is then neither a sibling nor an example.

    Every other pair is whole in the first copy; the rest are split at random.
    """
    doubled = pairs.take(np.tile(np.arange(len(pairs)), 2))
    hidden = np.random.default_rng(seed).random(len(pairs.target.words)) < 0.5
    whole = np.repeat(np.arange(len(pairs)) % 2 == 0, pairs.target.lengths)
    hidden = np.concatenate([hidden & ~whole, ~hidden | whole]) & (doubled.target.heads >= 0)
    return replace(
        doubled, target=doubled.target.unchecked(labels=np.where(hidden, np.int32(0), doubled.target.labels))
    )


def train(
    pairs: ParallelTrees,
    dev: ParallelTrees | None = None,
    *,
    architecture: str = ARCHITECTURES[0],
    epochs: int | None = None,
    thinned: bool = False,
    run: Run | None = None,
) -> InsertionModel:
    """The model of the epoch with the lowest loss on `dev`; by default, on pairs held out of `pairs`.

    With `thinned`, half of the examples lack about half of their target siblings, as the rules of a search do.
    """
    if architecture not in ARCHITECTURES:
        raise InputError(f"unknown architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}")
    if dev is None:
        pairs, dev = map(pairs.take, hold_out(len(pairs)))
    vocabularies, run = count_vocabularies(pairs.source, pairs.target), run or Run()
    if thinned:
        pairs, dev = _with_thinned(pairs, run.seed), _with_thinned(dev, run.seed)
    examples, dev_examples = (extract_examples(part.source, part.target, part.links) for part in (pairs, dev))
    if not len(examples):
        raise InputError("no source arc is aligned to a target arc; check the links, and which side is the source")
    from featurefn.insertion.training import train_network

    schedule = replace(SCHEDULE, epochs=epochs or SCHEDULE.epochs)
    return train_network(architecture, vocabularies, examples, dev_examples, schedule, run)

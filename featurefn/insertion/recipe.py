"""From aligned trees to a trained insertion model."""

from dataclasses import replace

from featurefn.errors import InputError
from featurefn.insertion.examples import extract_examples
from featurefn.insertion.inputs import count_vocabularies
from featurefn.insertion.model import InsertionModel
from featurefn.schedule import Run, Schedule, hold_out
from featurefn.trees import ParallelTrees

ARCHITECTURES = ("paper",)
SCHEDULE = Schedule(epochs=6, batch_size=256, learning_rate=0.003, weight_decay=0.1)


def train(
    pairs: ParallelTrees,
    dev: ParallelTrees | None = None,
    *,
    architecture: str = ARCHITECTURES[0],
    epochs: int | None = None,
    run: Run | None = None,
) -> InsertionModel:
    """The model of the epoch with the lowest loss on `dev`; by default, on pairs held out of `pairs`."""
    if architecture not in ARCHITECTURES:
        raise InputError(f"unknown architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}")
    if dev is None:
        pairs, dev = map(pairs.take, hold_out(len(pairs)))
    examples, dev_examples = (extract_examples(part.source, part.target, part.links) for part in (pairs, dev))
    if not len(examples):
        raise InputError("no source arc is aligned to a target arc; check the links, and which side is the source")
    from featurefn.insertion.training import train_network

    vocabularies = count_vocabularies(pairs.source, pairs.target)
    schedule = replace(SCHEDULE, epochs=epochs or SCHEDULE.epochs)
    return train_network(architecture, vocabularies, examples, dev_examples, schedule, run or Run())

"""Remakes the insertion tables of docs/results.md for one corpus, on one thread.

Models are trained into the work folder unless they are there already.
"""

import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from common import markdown

from featurefn import insertion
from featurefn.insertion import InsertionModel, subtrees
from featurefn.insertion.evaluation import ranks
from featurefn.insertion.examples import examples_of
from featurefn.insertion.recipe import RECIPES
from featurefn.training.schedule import Run
from featurefn.trees import Links, ParallelTrees, read_parallel

# What each ablation hides: columns of layers' inputs, or a part of the recipe.
HIDDEN = {
    "nothing": {},
    "subtrees (one word each)": {"source": slice(5, None), "target": slice(5, None)},
    "where siblings' sources stand": {"item": slice(2, 4)},
    "siblings beyond the nearest two": {"position": slice(1, 4, 2)},
    "endings and beginnings": {"source": slice(3, 5), "target": slice(3, 5)},
}
UNTRAINED = {"pre-training": {"pretraining": 0}, "thinned contexts": {"thinned": 0}}


def reverse(pairs):
    return ParallelTrees(pairs.target, pairs.source, Links(pairs.links.offsets, pairs.links.target, pairs.links.source))


def trained(path, train, dev, seed=1, **options):
    if not path.exists():
        start = time.process_time()
        model = insertion.train(train, dev, run=Run(seed=seed, threads=1), **options)
        model.settings["seconds"] = time.process_time() - start
        model.save(path)
    return InsertionModel.load(path)


def fewer_errors(baseline, errors, sentences):
    """The share of errors avoided, with a 95% interval from resampling sentences."""
    sums = np.array([np.bincount(sentences, values) for values in (baseline, errors)])
    samples = sums[:, np.random.default_rng(1).integers(sums.shape[1], size=(2000, sums.shape[1]))].sum(axis=2)
    low, high = np.percentile(1 - samples[1] / samples[0], [2.5, 97.5])
    return f"{1 - errors.sum() / baseline.sum():.0%} ({low:.0%} to {high:.0%})"


def networks_table(work, splits, seeds):
    rows = []
    for direction, (train, dev, test), n in ("forward", splits, seeds), ("reverse", map(reverse, splits), 1):
        examples = examples_of(test)
        errors = {}
        for name in "paper", "subtrees":
            models = [
                trained(work / f"{direction}-{name}-{seed}", train, dev, seed, architecture=name)
                for seed in range(1, n + 1)
            ]
            results = [insertion.evaluate(model, test, 1) for model in models]
            mean = {key: np.mean([result[key] for result in results]) for key in results[0] if key != "relations"}
            errors[name] = np.mean([ranks(model, examples, 1)[0] > 0 for model in models], axis=0)
            cells = [f"{len(examples_of(train)):,} / {len(examples):,}", f"{mean['candidates']:.2f}"]
            cells += [f"{mean['majority']:.1%}, {mean['nearest']:.1%}"]
            cells += [", ".join(str(model.settings["epoch"]) for model in models), f"{mean['loss']:.3f}"]
            cells += [f"{mean['accuracy']:.2%}", f"{mean['top2']:.2%}"]
            cells += ["" if name == "paper" else fewer_errors(errors["paper"], errors[name], examples.trees)]
            rows.append([f"{direction}, {name}", *cells, f"{np.mean([m.settings['seconds'] for m in models]):.0f}"])
    header = ["Examples: train / test", "Positions", "Majority, nearest", "Best epoch", "Loss", "Accuracy", "Top two"]
    return markdown(["Network", *header, "Fewer errors", "Training, CPU s"], rows)


def ablation_table(work, pairs):
    held = np.arange(len(pairs)) % 12 == 0
    train = pairs.take(np.flatnonzero(~held))
    dev = pairs.take(np.flatnonzero(held))
    rows = []
    for number, name in enumerate(HIDDEN | UNTRAINED):

        def hide(*arguments, name=name, feed=subtrees.feed_of, **options):
            result = feed(*arguments, **options)
            for layer, columns in HIDDEN.get(name, {}).items():
                result.rows[layer][:, columns] = 0 if layer in ("source", "target") else -1
            return result

        with patch.object(subtrees, "feed_of", hide):
            recipe = replace(RECIPES["subtrees"], **UNTRAINED.get(name, {}))
            result = insertion.evaluate(trained(work / f"ablation-{number}", train, dev, recipe=recipe), dev, 1)
        rows.append([name, f"{result['loss']:.3f}", f"{1 - result['accuracy']:.2%}"])
    return markdown(["Without", "Loss", f"Errors, of {result['examples']:,}"], rows)


@click.command(help=__doc__)
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--dev", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--test", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--work", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--seeds", default=3, help="For the forward direction.")
@click.option("--ablation", is_flag=True, help="Make that table instead, on a twelfth held out of train.")
def main(train, dev, test, work, seeds, ablation):
    work.mkdir(parents=True, exist_ok=True)
    splits = [read_parallel(*files) for files in (train, dev, test)]
    print(ablation_table(work, splits[0]) if ablation else networks_table(work, splits, seeds))


if __name__ == "__main__":
    main()

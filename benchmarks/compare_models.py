"""Remakes the tables of docs/results.md: perplexity, reranking, minimal pairs and unknown words.

Models are trained into the work folder unless they are there already.
"""

import logging
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from common import markdown
from minimal_pairs import Corruptions

import rdlm
import tuning
from featurefn import options
from featurefn.__main__ import featurefn
from featurefn.config import read_config
from featurefn.files import write_lines
from featurefn.nbest import ListModel
from featurefn.trees import read_trees
from tuning.tuner import read_candidates

SEEDS = range(1, 5)
# Each language model's file, training command and feature.
MODELS = {
    "5-gram Kneser-Ney": ("kneser-ney", "lm kneser-ney --binary", "KENLM"),
    "5-gram neural": ("neural", "lm neural", "NeuralLM"),
    "Shen et al.": ("shen", "lm shen", "ShenLM"),
    "DLM q=1 r=1": ("dlm11", "lm dlm --left 1 --up 1", "DLM"),
    "DLM q=1 r=2": ("dlm12", "lm dlm --left 1 --up 2", "DLM"),
    "RDLM q=1 r=2": ("rdlm12", "rdlm train --left 1 --up 2", "RDLM"),
    "RDLM q=3 r=2": ("rdlm32", "rdlm train", "RDLM"),
}
# The lists hold a Kneser-Ney score already, so that model is the baseline.
SYSTEMS = {
    "baseline": [],
    **{name: [file] for name, (file, _, _) in list(MODELS.items())[1:]},
    "RDLM q=3 r=2, unknown words not spread": ["unspread"],
    "5-gram neural + RDLM q=3 r=2": ["neural", "rdlm32"],
    "insertion": ["insertion"],
    "RDLM q=3 r=2 + insertion": ["rdlm32", "insertion"],
    "5-gram neural + RDLM q=3 r=2 + insertion": ["neural", "rdlm32", "insertion"],
}


def train_models(work, train, dev_reference, vocab_size, threads):
    common = ["--threads", threads] if threads else []
    commands = {"insertion": ["insertion", "train", "--train", *train, *common]}
    for file, command, feature in MODELS.values():
        neural = ["--dev", dev_reference, "--vocab-size", vocab_size, *common] * (feature != "KENLM")
        commands[file] = [*command.split(), train[1], *neural]
    for file, command in commands.items():
        if not (work / file).exists():
            featurefn.main([*map(str, command), "-o", str(work / file)], standalone_mode=False)
    replace(rdlm.RDLM.load(work / "rdlm32"), unknown=None).save(work / "unspread")


def perplexity_table(work, test):
    rows, found = [], rdlm.perplexity([work / file for file, _, _ in MODELS.values()], [test[2], test[0]])
    for name, reference, best in zip(MODELS, found[::2], found[1::2], strict=True):
        parts = {name: "perplexity"}
        if reference["label_perplexity"]:
            parts |= {"... its word part": "word_perplexity", "... its label part": "label_perplexity"}
        for title, key in parts.items():
            difference = np.log(best[key]) / np.log(reference[key]) - 1
            rows.append(
                [title, reference["vocabulary"], f"{reference[key]:.2f}", f"{best[key]:.2f}", f"{difference:+.1%}"]
            )
    return markdown(["Model", "Vocabulary", "Reference", "1-best", "Entropy difference"], rows)


def reranking_table(work, config, dev, test):
    features = {file: kind for file, _, kind in MODELS.values() if kind != "KENLM"}
    features |= {"unspread": "RDLM", "insertion": "InsertionPosition"}
    lines = [text for _, text in read_config(config).lines]
    for file, kind in features.items():
        width = 2 if kind in ("RDLM", "InsertionPosition") else 1
        lines += ["[feature]", f"{kind} name={file} path={file}", "[weight]", f"{file}={' 0' * width}"]
    write_lines(work / "all.ini", lines)
    both, pools = tuning.parse_metric("bleu+hwcm"), []
    for nbest, source, reference in test, dev:
        model = ListModel(read_config(work / "all.ini"), nbest)
        pool, names = read_candidates(model, both, tuning.References.read(reference), read_trees(source))
        pools.append(pool)
    test_pool, dev_pool = pools
    owners = np.array([name for name, columns in model.columns.items() for _ in columns])

    def scores(pool, weights):
        statistics = pool.chosen_statistics(weights)
        return tuning.BLEU().score(statistics[:9]), tuning.HWCM().score(statistics[9:])

    rows = []
    for system, files in SYSTEMS.items():
        used, cells = np.isin(owners, [*model.kept, *files]), []
        for metric, width in (tuning.BLEU(), 9), (both, 21):
            pool = replace(dev_pool, dense=dev_pool.dense * used, statistics=dev_pool.statistics[:, :width])
            runs = [tuning.mira(pool, metric, model.weights(names), tuning.MiraSettings(seed=seed)) for seed in SEEDS]
            bleu, hwcm = np.array([scores(test_pool, run.weights) for run in runs]).T
            tuned = np.mean([run.score for run in runs])
            cells += [f"{tuned:.2f}", f"{bleu.mean():.2f} ± {bleu.std(ddof=1):.2f}", f"{hwcm.mean():.2f}"]
        rows.append([system, *cells])
    header = [
        cell for metric in ("BLEU", "BLEU+HWCM") for cell in (f"Tuned on {metric}: dev", "test BLEU", "test HWCM")
    ]
    return markdown(["System", *header], rows)


def pairs_table(work, train, dev_reference):
    models = {name: rdlm.load_model(work / file) for name, (file, _, _) in MODELS.items()}
    known = set.intersection(*(set(model.outcomes) for model in models.values()))
    spoil, trees = Corruptions(read_trees(train[1], morphology=True), known), read_trees(dev_reference, morphology=True)
    agreement, arguments, nonsense = (spoil.pairs(trees, f) for f in (spoil.agreement, spoil.arguments, spoil.nonsense))
    tests = {"Agreement": (agreement, True), "Verb arguments": (arguments, True), "Nonsense": (nonsense, True)}
    tests["Nonsense, not spread"] = nonsense, False

    def preferred(model, pair, spread):
        original, spoiled = (model.score(side, normalized=False, spread=spread).sum(axis=1) for side in pair)
        return f"{np.mean(original > spoiled):.1%}"

    rows = [[name, *(preferred(model, *test) for test in tests.values())] for name, model in models.items()]
    return markdown(["Model", *(f"{name} ({len(pair[0]):,})" for name, (pair, _) in tests.items())], rows)


@click.command(help=__doc__)
@options.config
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--dev", nargs=3, required=True, metavar="NBEST SRC REF")
@click.option("--test", nargs=3, required=True, metavar="NBEST SRC REF")
@click.option("--dev-trees", required=True, metavar="CONLLU", help="Target trees with lemmas and morphology.")
@click.option("--vocab-size", default=8000)
@click.option("--work", required=True, type=click.Path(file_okay=False, path_type=Path))
@options.threads
def main(config, train, dev, test, dev_trees, vocab_size, work, threads):
    work.mkdir(parents=True, exist_ok=True)
    train_models(work, train, dev_trees, vocab_size, threads)
    logging.disable(logging.INFO)
    print(perplexity_table(work, test), flush=True)
    print(reranking_table(work, config, dev, test), flush=True)
    print(pairs_table(work, train, dev_trees))


if __name__ == "__main__":
    main()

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
from featurefn.__main__ import featurefn
from featurefn.arrays import argmax_ragged
from featurefn.cli import options
from featurefn.features import Translations
from featurefn.features.config import read_config
from featurefn.features.model import model_scores
from featurefn.io.output import write_lines
from featurefn.nbest import ListModel, Reading
from featurefn.trees import Sentences, Trees, read_trees
from tuning.drivers.job import Job
from tuning.drivers.lists import read_candidates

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
    rows = []
    found = rdlm.perplexity([work / file for file, _, _ in MODELS.values()], [test[2], test[0]])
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


def reranking_table(work, config, dev, test, parser, language):
    features = {file: kind for file, _, kind in MODELS.values() if kind != "KENLM"}
    features |= {"unspread": "RDLM", "insertion": "InsertionPosition"}
    lines = [text for _, text in read_config(config).lines]
    for file, kind in features.items():
        width = 2 if kind in ("RDLM", "InsertionPosition") else 1
        lines += ["[feature]", f"{kind} name={file} path={file}", "[weight]", f"{file}={' 0' * width}"]
    write_lines(work / "all.ini", lines)
    both = tuning.parse_metric("bleu+hwcm")
    pools = []
    for nbest, source, reference in test, dev:
        job = Job.checked(work / "all.ini", reference, "-", {"source": source, "metric": both})
        model = ListModel(job.config, nbest, job.list_options())
        pool, names = read_candidates(model, job, job.read_references())
        pools.append(pool)
    test_pool, dev_pool = pools
    owners = np.array([name for name, columns in model.columns.items() for _ in columns])
    start = model.weights(names)

    references = tuning.References.read(test[2], Reading(parser=parser))
    model = ListModel(read_config(config), test[0])
    lists = [scored.lists.translations for scored in model.score_lists({"trees"}, references.text.symbols)]
    text = Sentences.join([batch.text for batch in lists])
    trees = Trees.join([batch.trees for batch in lists])
    metrics = tuning.BLEU(), tuning.HWCM(), tuning.METEOR(language), tuning.TER(), tuning.Agreement()

    def scores(weights):
        chosen = argmax_ragged(
            test_pool.offsets, model_scores(test_pool.dense, test_pool.sparse, weights) + test_pool.fixed
        )
        batch = Translations(text.take(chosen), references.translations.sentences, trees.take(chosen))
        return [metric.score(metric.statistics(batch, references).sum(axis=0)) for metric in metrics]

    tables = []
    for metric in tuning.BLEU(), both:
        rows = []
        for system, files in SYSTEMS.items():
            used = np.isin(owners, [*model.kept, *files])
            pool = replace(dev_pool, dense=dev_pool.dense * used, statistics=dev_pool.statistics[:, : metric.width])
            runs = [tuning.mira(pool, metric, start, tuning.MiraSettings(seed=seed)) for seed in SEEDS]
            bleu, *others, agreement = np.array([scores(run.weights) for run in runs]).T
            cells = [f"{np.mean([run.score for run in runs]):.2f}", f"{bleu.mean():.2f} ± {bleu.std(ddof=1):.2f}"]
            cells += [*(f"{values.mean():.2f}" for values in others), f"{agreement.mean() * len(references) / 100:.0f}"]
            rows.append([system, *cells])
        header = [f"Tuned on {metric.name.upper()}", "Dev score", "BLEU", "HWCM", "METEOR", "TER", "Agreement errors"]
        tables.append(markdown(header, rows))
    return "\n".join(tables)


def pairs_table(work, train, dev_reference):
    models = {name: rdlm.load_model(work / file) for name, (file, _, _) in MODELS.items()}
    known = set.intersection(*(set(model.outcomes) for model in models.values()))
    spoil = Corruptions(read_trees(train[1], morphology=True), known)
    trees = read_trees(dev_reference, morphology=True)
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
@click.option("--language", default="german", help="For METEOR's stems.")
@options.parser(required=True)
@options.threads
def main(config, train, dev, test, dev_trees, vocab_size, work, language, parser, threads):
    work.mkdir(parents=True, exist_ok=True)
    train_models(work, train, dev_trees, vocab_size, threads)
    logging.disable(logging.INFO)
    print(perplexity_table(work, test), flush=True)
    print(reranking_table(work, config, dev, test, parser, language), flush=True)
    print(pairs_table(work, train, dev_trees))


if __name__ == "__main__":
    main()

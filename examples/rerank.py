"""The main job on your own files: train both features, tune them, rerank, and report.

\b
    python examples/rerank.py -f moses.ini -o work \\
        --train train.en.conllu train.de.conllu train.align \\
        --dev dev.nbest dev.en.conllu dev.de.conllu \\
        --test test.nbest test.en.conllu test.de.conllu
"""

import logging
from pathlib import Path

import click

import rdlm
import tuning
from featurefn import InputError, insertion
from featurefn.cli import options, tables
from featurefn.features.config import read_config
from featurefn.io.output import check_output, write_lines
from featurefn.nbest import rescore
from featurefn.trees import read_parallel, read_trees
from rdlm.commands.perplexity import perplexity_table

FEATURES = """
[feature]
RDLM name=Syntax0 path=target.rdlm
InsertionPosition name=Insertion0 path=positions.insertion

[weight]
Syntax0= 0 0
Insertion0= 0 0
"""


def run(config, train, dev, test, folder, recipe=None):
    """`train` is (source, target, links); `dev` and `test` are (n-best list, source, reference)."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    start = folder / "with-features.ini"
    tuned = folder / "tuned.ini"
    reranked = folder / "reranked.nbest"
    for output in start, tuned, reranked:
        check_output(output, [config, *dev, *test])
    write_lines(start, [*(text for _, text in read_config(config).lines), FEATURES])

    insertion.train(read_parallel(*train), run=recipe and recipe.run).save(folder / "positions.insertion")
    rdlm.train(read_trees(train[1], morphology=True), read_trees(dev[2]), recipe=recipe).save(folder / "target.rdlm")
    weights = tuning.tune(start, dev[0], dev[2], tuned, source=dev[1], metric="bleu+hwcm").weights
    write_lines(reranked, rescore(tuned, test[0], test[1]))

    print("\nTest set, before and after")
    scores = tuning.evaluate(test[2], [test[0], reranked])
    print(tables.table(scores, {"file": "", "bleu": ".2f", "hwcm": ".2f"}))
    print(f"\nWeights in {tuned}")
    for name, values in weights.items():
        print(f"{name}=", *(f"{value:.4f}" for value in values))
    print("\nPerplexity of the references, the 1-best, and the reranked 1-best")
    print(perplexity_table(rdlm.perplexity([folder / "target.rdlm"], [test[2], test[0], reranked])))
    return scores


@click.command(help=__doc__)
@options.config
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--dev", nargs=3, required=True, metavar="NBEST SRC REF")
@click.option("--test", nargs=3, required=True, metavar="NBEST SRC REF")
@click.option("-o", "--folder", required=True, help="Receives the models, configurations and reranked list.")
def main(**arguments):
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        run(**arguments)
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()

"""The main job on synthetic data: python examples/demo.py FOLDER"""

import logging
import sys
from pathlib import Path

import rerank
import synthetic

import rdlm
import tuning
from featurefn.cli import tables
from featurefn.decoder import Decoder
from featurefn.io.output import write_lines
from featurefn.training.design import Design
from featurefn.training.schedule import Run
from featurefn.trees import Trees, read_parallel, read_trees, to_brackets
from rdlm.system import SystemRecipe, train_system

# Enough for a toy grammar, and too small to gain from threads.
SMALL = rdlm.Recipe(epochs=4, design=Design(embedding=32, hidden=128, rank=32), run=Run(threads=1))


def translate(train, dev, test, folder):
    """Trains a system on the same treebank, tunes it, and translates."""
    start = train_system(
        read_parallel(*train), None, folder / "system", SystemRecipe(SMALL.design, epochs=SMALL.epochs, run=SMALL.run)
    )
    tuned = start.with_name("tuned.ini")
    outputs = [folder / "untuned.trees", folder / "tuned.trees"]
    tuning.tune_decoder(start, *dev, tuned, metric="bleu+hwcm", rounds=3)
    source = read_trees(test[0])
    for config, output in zip([start, tuned], outputs, strict=True):
        trees = Trees.join([decoded.translations.trees for decoded in Decoder(config).decode(source)])
        write_lines(output, to_brackets(trees))
    print("\nOur own decoder on the test set, before and after tuning")
    print(tables.table(tuning.evaluate(test[1], outputs), {"file": "", "bleu": ".2f", "hwcm": ".2f"}))
    print("\nIts first translation:", " ".join(next(source.tokens())), "->", " ".join(next(trees.tokens())))


def main(folder):
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    print(
        "The treebank and the n-best lists are synthetic: these figures say nothing about real languages.", flush=True
    )
    synthetic.generate(folder, train=1200, held_out=100)
    train = [folder / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")]
    dev, test = (
        [folder / f"{split}.{name}" for name in ("nbest", "src.conllu", "tgt.conllu")] for split in ("dev", "test")
    )
    rerank.run(folder / "moses.ini", train, dev, test, folder, SMALL)
    translate(train, dev[1:], test[1:], folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

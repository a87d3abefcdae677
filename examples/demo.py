"""The main job on synthetic data: python examples/demo.py FOLDER"""

import logging
import sys
from pathlib import Path

import rerank
import synthetic

import rdlm
from featurefn.network.design import Design

SMALL = rdlm.Recipe(epochs=4, design=Design(embedding=32, hidden=128, rank=32))  # enough for a toy grammar


def main(folder):
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    print(
        "The treebank and the n-best lists are synthetic: these figures say nothing about real languages.", flush=True
    )
    synthetic.generate(folder)
    train = [folder / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")]
    dev, test = (
        [folder / f"{split}.{name}" for name in ("nbest", "src.conllu", "tgt.conllu")] for split in ("dev", "test")
    )
    rerank.run(folder / "moses.ini", train, dev, test, folder, SMALL)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

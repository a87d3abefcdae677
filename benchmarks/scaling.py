"""Times every command on one sentence and on growing inputs, and remakes the second table of docs/speed.md.

Larger inputs are copies. In those that are trained on, all but the 500 commonest words are new in each copy, so
the vocabulary and the rules grow as fast as they can. Cells are CPU seconds on one thread and peak megabytes.
"""

import io
import sys
import tempfile
import time
import timeit
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import click
import numpy as np
from common import FEATUREFN, markdown, run
from threadpoolctl import threadpool_limits

import rdlm
from featurefn.__main__ import main as featurefn
from featurefn.io.files import TextFile
from featurefn.io.output import write_lines
from featurefn.trees import read_trees
from featurefn.trees.writers import Writer

EXTRACT = (
    "import sys; from featurefn.trees import read_parallel; from featurefn.rules.extraction import extract_rules; "
    "extract_rules(read_parallel(*sys.argv[1:4]), sys.argv[4], threads=1)"
)


class Inputs:
    """Files of `copies` times the given ones; with 0, of their first sentence."""

    def __init__(self, folder, copies):
        self.folder = folder
        self.copies = copies

    def _written(self, name, lines):
        write_lines(self.folder / name, lines)
        return self.folder / name

    def trees(self, path, to="conllu", renamed=False):
        trees = read_trees(path)
        is_common = np.isin(np.arange(len(trees.symbols)), np.argsort(-np.bincount(trees.words))[:500])

        def copy(number):
            if not (renamed and number):
                return trees
            new = trees.symbols.add_all([f"{word}{number}" for word in trees.symbols.strings[: len(is_common)]])
            return replace(trees, words=np.where(is_common[trees.words], trees.words, new[trees.words]))

        batches = map(copy, range(self.copies)) if self.copies else [trees.take([0])]
        return self._written(f"{Path(path).name}.{renamed}.{to}", (line for b in batches for line in Writer(to)(b)))

    def lines(self, path):
        lines = [line for _, line in TextFile(path).lines()]
        return self._written("lines", lines * self.copies or lines[:1])

    def lists(self, path, deeper=False):
        """With more sentences, or with more candidates for each."""
        rows = [line.split("|||", 1) for _, line in TextFile(path).lines()]
        n = int(rows[-1][0]) + 1
        copied = [(int(i) + copy * n * (not deeper), rest) for copy in range(self.copies) for i, rest in rows]
        lines = (f"{i} |||{rest}" for i, rest in sorted(copied or rows[:1], key=lambda row: int(row[0])))
        return self._written(f"lists{deeper}", lines)


def jobs(inputs, model, inserter, train, treebank, lists, config, system, parser):
    """Each job's name, and a function that makes its inputs and gives its command."""
    trees = cache(inputs.trees)
    out = inputs.folder / "out"
    nbest = cache(partial(inputs.lists, lists[0]))
    source = partial(trees, lists[1])
    reference = partial(trees, lists[2])
    grown = [partial(trees, path, renamed=True) for path in train[:2]]

    def job(*parts):
        return lambda: [*FEATUREFN, "-q", *(part() if callable(part) else part for part in parts)]

    one = ("--threads", 1)
    score = ("rdlm", "score", model, "--unnormalized", "--threads", 1, "-o", out)
    evaluate = partial(job, "evaluate", "--reference", partial(trees, treebank), partial(trees, treebank, renamed=True))
    whole = inputs.folder / "system/system.ini"
    first = partial(Inputs(inputs.folder, 0).trees, lists[1], "brackets")
    briefly = "--epochs", 0.02, *one, "-o", out
    nplm = "--head", inputs.folder / "head", "--label", inputs.folder / "label"
    pairs = *(partial(trees, path) for path in train[:2]), partial(inputs.lines, train[2])
    return {
        "`rdlm score --unnormalized`, train": job(*score, partial(trees, train[1])),
        **{
            f"... the treebank as {to}": job(*score, partial(trees, treebank, to))
            for to in ("conllu", "xml", "brackets")
        },
        "`perplexity`, the treebank": job("perplexity", "-m", model, partial(trees, treebank), "--any-scheme", *one),
        "`convert --to xml`, train": job("convert", partial(trees, train[1]), "--to", "xml", "-o", out),
        "`insertion eval`, train": job("insertion", "eval", inserter, *pairs, *one),
        "`rescore`, the list": job("rescore", "-f", config, nbest, "--source", source, *one, "-o", out),
        "... with more candidates, not sentences": job(
            "rescore",
            "-f",
            config,
            partial(inputs.lists, lists[0], True),
            "--source",
            lists[1] if inputs.copies else source,
            *one,
            "-o",
            out,
        ),
        "`tune --metric bleu+hwcm`, the list": job(
            "tune",
            "-f",
            config,
            "--nbest",
            nbest,
            "--source",
            source,
            "--reference",
            reference,
            *one,
            "--metric",
            "bleu+hwcm",
            "-o",
            out,
        ),
        "`evaluate --bootstrap`: BLEU, HWCM, chrF, TER": evaluate("--metrics", "bleu,hwcm,chrf,ter", "--bootstrap"),
        "`evaluate`: RIBES, METEOR": evaluate("--metrics", "ribes,meteor"),
        "`lm kneser-ney --binary`, train": job("lm", "kneser-ney", "--binary", grown[1], "-o", inputs.folder / "ngram"),
        "... `lm export` to ARPA": job("lm", "export", inputs.folder / "ngram", "-o", inputs.folder / "arpa"),
        "... `lm import`": job("lm", "import", inputs.folder / "arpa", "-o", out),
        "`rdlm train --epochs 0.02`, train": job("rdlm", "train", grown[1], *briefly),
        "... `rdlm export` of that model": job("rdlm", "export", out, *nplm),
        "... `rdlm import`": job("rdlm", "import", *nplm, "--left", 3, "--right", 0, "--up", 2, "-o", out),
        "`lm neural --epochs 0.02`, train": job("lm", "neural", grown[1], *briefly),
        "`insertion train --epochs 0.02`, train": job("insertion", "train", "--train", *grown, pairs[2], *briefly),
        "`align`, the treebank with itself": job("align", *[partial(trees, treebank, renamed=True)] * 2, "-o", out),
        "`decode`, the list's source": job("decode", "-f", system, source, *one, "-o", out),
        "`parse`, the treebank's text": job(
            "parse", partial(trees, treebank, "text", True), "--parser", parser, *one, "-o", out
        ),
        "a whole system: `train --epochs 0.02`": job("train", "--train", *grown, pairs[2], *briefly[:-1], whole.parent),
        "... one sentence with that whole system": job("decode", "-f", whole, first, *one),
        "rule extraction, train": lambda: [sys.executable, "-c", EXTRACT, grown[0](), grown[1](), pairs[2](), out],
    }


def cell(command, in_process):
    if not in_process:
        cost = run(command)
        return f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB"
    start = time.process_time()
    with redirect_stdout(io.StringIO()), threadpool_limits(1):
        assert featurefn(list(map(str, command[len(FEATUREFN) :]))) == 0
    return f"{time.process_time() - start:.3f} s"


def single_trees(model, path):
    model = rdlm.RDLM.load(model)
    trees = read_trees(path)
    singles = [*trees.take(range(1000)).split(1)]
    seconds = min(timeit.repeat(lambda: [model.score(tree, normalized=False) for tree in singles], number=1))
    return f"`RDLM.score` of one tree of {trees.lengths.mean():.0f} words, warm: {1e6 * seconds / len(singles):.0f} µs"


@click.command(help=__doc__)
@click.option("--model", required=True, help="An RDLM.")
@click.option("--inserter", required=True, help="An insertion model.")
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--treebank", required=True, metavar="TREES", help="Of another domain.")
@click.option("--lists", nargs=3, required=True, metavar="NBEST SRC REF")
@click.option("-f", "--config", required=True, help="For the list, with both features.")
@click.option("--system", required=True, metavar="INI", help="To decode with.")
@click.option("--parser", default="de_core_news_md", help="A spaCy pipeline for the treebank's language.")
@click.option("--copies", multiple=True, default=[0, 1, 10])
@click.option("--only", multiple=True, default=[""], help="Time the jobs whose names hold this.")
@click.option("--in-process", is_flag=True, help="Time calls from Python. The first column pays for imports.")
def main(copies, only, in_process, **files):
    columns = []
    for n in copies:
        with tempfile.TemporaryDirectory() as folder:
            chosen = {
                name: job
                for name, job in jobs(Inputs(Path(folder), n), **files).items()
                if any(o in name for o in only) and not (in_process and "extraction" in name)
            }
            columns.append([cell(job(), in_process) for job in chosen.values()])
    print(
        markdown(
            ["Work", *(f"{n}x" if n else "one sentence" for n in copies)], list(zip(chosen, *columns, strict=True))
        )
    )
    print(single_trees(files["model"], files["train"][1]))


if __name__ == "__main__":
    main()

"""Times featurefn beside Moses, NPLM and torch, and remakes the first table of docs/speed.md.

Each figure is the least of several runs: CPU seconds on one thread, unless the row says otherwise. A row is left
out if its peer or its input is not given.
"""

import re
import shlex
import tempfile
import time
import timeit
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from common import FEATUREFN, markdown, moses_scores, run

import rdlm
from featurefn import insertion
from featurefn.features.config import read_config
from featurefn.insertion.examples import examples_of
from featurefn.insertion.model import ARCHITECTURES
from featurefn.io.files import TextFile
from featurefn.io.output import write_lines
from featurefn.nbest import stream_nbest
from featurefn.network import KERNELS
from featurefn.symbols import Vocabulary
from featurefn.trees import read_parallel, read_trees, to_brackets
from rdlm.neural import SubModel

LARGE = 500_000


def row(work, peer, theirs, ours, unit="s"):
    return [work, peer, f"{theirs:.3g} {unit}", f"{ours:.3g} {unit}", f"{theirs / ours:.1f}x"]


@dataclass
class Bench:
    folder: Path
    runs: int
    model: str
    train: str
    dev: str

    def least(self, *commands, key=lambda cost: cost.cpu):
        """Runs take turns, so that a slow spell of the machine falls on all alike."""
        costs = [[command() if callable(command) else run(command) for command in commands] for _ in range(self.runs)]
        return [min(own, key=key) for own in zip(*costs, strict=True)]

    def written(self, name, *batches):
        write_lines(self.folder / name, (line for trees in batches for line in to_brackets(trees)))
        return self.folder / name

    def score(self, path, exact=False, model=None, threads=1):
        options = ["--threads", threads, *["--unnormalized"] * (not exact)]
        return [*FEATUREFN, "-q", "rdlm", "score", model or self.model, path, *options]

    def scoring(self, moses, nbest):
        config = rdlm.export_moses(rdlm.RDLM.load(self.model), self.folder / "head", self.folder / "label")
        train = read_trees(self.train)
        lists = stream_nbest(nbest, {"trees"})
        jobs = {
            "start, load and score one tree": (self.written("one", train.take([0])), False),
            "unnormalised scores of the training trees": (self.written("train", train), False),
            "unnormalised scores of the n-best list": (
                self.written("list", *(b.translations.trees for b in lists)),
                False,
            ),
            "exact scores of dev": (self.written("dev", read_trees(self.dev)), True),
        }
        commands = []
        for path, exact in jobs.values():
            commands += [lambda p=path, e=exact: moses_scores(moses, config, p, e), self.score(path, exact)]
        costs = self.least(*commands)
        for number, (name, theirs, ours) in enumerate(zip(jobs, costs[::2], costs[1::2], strict=True)):
            difference = abs(np.loadtxt(ours.output.splitlines()) - np.loadtxt(theirs.output.splitlines())).max()
            less = (costs[0].cpu, costs[1].cpu) if number else (0, 0)
            name += f"{', less start-up' * bool(number)} (scores within {difference:.4f})"
            yield row(name, "Moses", theirs.cpu - less[0], ours.cpu - less[1])
        yield row(
            "peak memory while scoring",
            "Moses after loading",
            costs[0].megabytes,
            max(c.megabytes for c in costs[1::2]),
            "MB",
        )

    def training(self, nplm, epochs):
        """NPLM gets our events and vocabularies ready made, in files; our time includes making them."""
        model = rdlm.RDLM.load(self.model)
        dev = read_trees(self.dev)
        seconds = 0
        reached = []
        events = model.events(read_trees(self.train)), model.events(dev)
        for index, (part, noise, passes) in enumerate(zip(model.parts.values(), (100, 50), (8, 3), strict=True)):
            files = [self.folder / name for name in ("events", "dev-events")]
            for file, both in zip(files, events, strict=True):
                np.savetxt(file, both[index].rows, "%d")
            sizes = {"input_vocab_size": len(part.inputs), "output_vocab_size": len(part.outputs), "num_hidden": 0}
            sizes |= {"input_embedding_dimension": 150, "output_embedding_dimension": 750, "num_noise_samples": noise}
            sizes |= {"minibatch_size": 128, "learning_rate": 1, "num_epochs": passes, "num_threads": 1}
            sizes |= {"train_file": files[0], "validation_file": files[1]}
            cost = run([nplm, *(cell for key, value in sizes.items() for cell in (f"--{key}", value))])
            likelihood = max(map(float, re.findall(r"Validation log-likelihood: (\S+)", cost.output)))
            seconds = seconds + cost.cpu
            reached = [*reached, np.exp(-likelihood / len(dev.words))]
        options = ["--epochs", epochs[0], "--label-epochs", epochs[1], "--vocab-size", len(model.word.inputs)]
        cost = run(
            [
                *FEATUREFN,
                "rdlm",
                "train",
                self.train,
                "--dev",
                self.dev,
                *options,
                "--threads",
                1,
                "-o",
                self.folder / "m",
            ]
        )
        ours = re.findall(r"dev perplexity (\S+)", cost.output)
        work = f"training to dev perplexities {reached[0]:.2f} and {reached[1]:.3f} (ours: {' and '.join(ours)})"
        behind = any(float(own) > theirs for own, theirs in zip(ours, reached, strict=True))
        yield row(work + ", NOT REACHED: raise --epochs" * behind, "NPLM", seconds, cost.cpu)

    def tuning(self, extractor, kbmira, config, nbest, reference):
        trees = read_trees(reference)
        here = self.folder
        write_lines(here / "ref", map(" ".join, trees.tokens()))
        self.written("ref.trees", trees)
        layout = next(stream_nbest(nbest)).scores.layout
        weights = read_config(config).weights
        write_lines(here / "init", (f"{name}= {value}" for name in layout for value in weights[name].values))
        write_lines(here / "short", [next(TextFile(nbest).lines())[1]])
        files = "--ffile", here / "features", "--scfile", here / "statistics", "--sctype", "BLEU,HWCM"
        steps = (
            [extractor, *files, "-n", nbest, "-r", here / "ref"],
            [kbmira, *files, "--dense-init", here / "init", "-r", 1],
        )
        ours = [*FEATUREFN, "tune", "-f", config, "--metric", "bleu+hwcm", "--threads", 1, "-o", here / "out"]
        theirs, whole, start = self.least(
            ["sh", "-c", " && ".join(shlex.join(map(str, step)) for step in steps)],
            [*ours, "--nbest", nbest, "--reference", reference],
            [*ours, "--nbest", here / "short", "--reference", self.written("one", trees.take([0])), "--epochs", 1],
        )
        yield row(
            "tuning, BLEU+HWCM, 60 epochs, less start-up", "`extractor` and `kbmira`", theirs.cpu, whole.cpu - start.cpu
        )

    def inserting(self, path, *files):
        """From encoded inputs to scores, through the Python API."""
        import torch

        from featurefn.training.graph import GraphModule

        torch.set_num_threads(1)
        model = insertion.InsertionModel.load(path)
        examples = examples_of(read_parallel(*files))
        design = ARCHITECTURES[model.settings["architecture"]]
        module = GraphModule(design.GRAPH, design.SIZES | {n: len(v) for n, v in model.vocabularies.items()}).eval()
        for name, parts in (
            ("one example at a time", map(slice, range(500), range(1, 501), strict=False)),
            ("a large batch", [slice(None)]),
        ):
            feeds = [design.encode(examples.part(part), model.vocabularies) for part in parts]
            with torch.inference_mode():
                times = [
                    min(timeit.repeat(lambda f=f, x=feeds: [*map(f, x)], timer=time.process_time, repeat=10, number=1))
                    for f in (module, model.network)
                ]
            n = len(feeds) if len(feeds) > 1 else len(examples)
            yield row(f"insertion scores, {name}, per example", "torch", *(1e6 * t / n for t in times), "µs")

    def large_vocabulary(self):
        """The same trees with words drawn by Zipf's law from each model's vocabulary. New rows copy old ones."""
        small = rdlm.RDLM.load(self.model)
        trees = read_trees(self.train)
        random = np.random.default_rng(1)
        names = Vocabulary([*small.word.inputs.strings, *(f"w{n}" for n in range(LARGE - len(small.word.inputs)))])

        def grown(part, outputs, *keys):
            arrays = {
                key: np.resize(part.network.arrays[key], (LARGE, *part.network.arrays[key].shape[1:])) for key in keys
            }
            return SubModel(part.network.changed(**arrays), names, outputs)

        word = grown(small.word, names, "embeddings", "output_weights", "output_bias")
        replace(small, word=word, label=grown(small.label, small.label.outputs, "embeddings"), unknown=None).save(
            self.folder / "large"
        )
        commands = []
        for model, words in (self.model, small.word.inputs.strings[200:]), (self.folder / "large", names.strings[200:]):
            ids = trees.symbols.add_all(words)
            chances = 1 / np.arange(1, len(words) + 1)
            drawn = replace(trees, words=random.choice(ids, len(trees.words), p=chances / chances.sum()))
            files = self.written(f"zipf{len(words)}", drawn), self.written("one", trees.take([0]))
            commands += [self.score(file, model=model) for file in files]
        usual, usual_start, large, large_start = self.least(*commands)
        work = f"Zipf text with {LARGE:,} words, less start-up ({large.megabytes:.0f} MB at the peak)"
        yield row(work, "ours with the usual model", usual.cpu - usual_start.cpu, large.cpu - large_start.cpu)

    def threads(self, system=None, source=None):
        trees = read_trees(self.train)
        jobs = {
            "exact": (self.written("train", trees), True),
            "unnormalised": (self.written("many", *[trees] * 10), False),
        }
        commands = {f"{name} scores": [self.score(*job, threads=n) for n in (1, 2)] for name, job in jobs.items()}
        if system:
            commands["decoding"] = [[*FEATUREFN, "decode", "-f", system, source, "--threads", n] for n in (1, 2)]
        for name, pair in commands.items():
            one, two = self.least(*pair, key=lambda cost: cost.wall)
            same = "identical" if one.output == two.output else "DIFFERENT"
            yield row(f"{name} on two threads, wall time ({same} output)", "ours on one", one.wall, two.wall)


@click.command(help=__doc__)
@click.option("--model", required=True, help="An RDLM with the default sizes. Moses gets its export.")
@click.option("--train", required=True, metavar="TREES")
@click.option("--dev", required=True, metavar="TREES")
@click.option("--scoring", nargs=2, metavar="MOSES NBEST", help="A Moses built with NPLM, and a list with trees.")
@click.option("--nplm", metavar="PROGRAM", help="NPLM's trainNeuralNetwork.")
@click.option("--epochs", nargs=2, default=(1, 0.4), type=float, help="Ours against NPLM: word and label.")
@click.option("--tuning", nargs=5, metavar="EXTRACTOR KBMIRA INI NBEST REF")
@click.option("--inserting", nargs=4, metavar="MODEL SRC TGT ALIGN")
@click.option("--large", is_flag=True, help=f"Time a model of {LARGE:,} words too.")
@click.option("--threads", is_flag=True, help="Time two threads too.")
@click.option("--system", nargs=2, metavar="INI SRC", help="For decoding on two threads.")
@click.option("--runs", default=5)
def main(scoring, nplm, epochs, tuning, inserting, large, threads, system, **common):
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), **common)
        rows = [*(bench.scoring(*scoring) if scoring else ()), *(bench.training(nplm, epochs) if nplm else ())]
        rows += [*(bench.tuning(*tuning) if tuning else ()), *(bench.inserting(*inserting) if inserting else ())]
        rows += [*(bench.large_vocabulary() if large else ()), *(bench.threads(*system or ()) if threads else ())]
    print(f"kernel: {KERNELS[0]}\n\n{markdown(['Work', 'Peer', 'Its cost', 'Ours', 'Ratio'], rows)}")


if __name__ == "__main__":
    main()

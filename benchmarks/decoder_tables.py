"""Remakes the decoder's tables of docs/results.md for one corpus, on one thread.

Tuned configurations are kept in the system's folder, and reused if they are there already. Put a model from
`insertion train --architecture paper` there first, as paper.insertion.
"""

import logging
import re
import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from common import markdown
from threadpoolctl import threadpool_limits

import tuning
from featurefn.decoder import Decoder
from featurefn.features import Translations
from featurefn.features.config import read_config
from featurefn.io.output import write_lines
from featurefn.metrics.bootstrap import p_value, resampled_scores
from featurefn.trees import Sentences, read_trees

SEEDS = 1, 2, 3
BASES = "all", "best"
BEAMS = 12, 25, 50, 100, 200
# Each variant's change to the tuned configuration.
VARIANTS = {
    "glue": ("path=rules", "path=rules insertion=glue"),
    "all": ("path=rules", "path=rules insertion=all"),
    "best": ("path=rules", "path=rules insertion=best"),
    "best by the published network": ("path=insertion", "path=paper.insertion"),
    "RDLM in reranking": ("path=rdlm", "path=rdlm rerank=true"),
    "no RDLM": (r"\nRDLM.*", ""),
}


def measure(config, files, limit=None, **settings):
    """BLEU, RIBES, CPU seconds per sentence, and BLEU's statistics."""
    decoder = Decoder(config, **settings)
    source = read_trees(files[0])
    rows = np.arange(min(limit or len(source), len(source)), dtype=np.int32)
    references = tuning.References.read(files[1], symbols=decoder.table.symbols)
    start = time.process_time()
    texts = [decoded.translations.text.plain for decoded in decoder.decode(source.take(rows), threads=1)]
    seconds = (time.process_time() - start) / len(rows)
    batch = Translations(Sentences.join(texts), rows)
    bleu, ribes = (metric.statistics(batch, references) for metric in (tuning.BLEU(), tuning.RIBES()))
    return tuning.BLEU().score(bleu.sum(axis=0)), tuning.RIBES().score(ribes.sum(axis=0)), seconds, bleu


def tuned(start, output, dev, rounds, seed=1):
    if not output.exists():
        settings = replace(tuning.MiraSettings(), seed=seed)
        tuning.tune_decoder(start, *dev, output, rounds=rounds, settings=settings, threads=1)
    return output


def cells(bleu, ribes, seconds):
    return f"{bleu:.2f}", f"{ribes:.2f}", f"{1000 * seconds:.0f}"


def runs_table(folder, dev, test, rounds):
    results = [measure(tuned(folder / "system.ini", folder / f"seed{s}.ini", dev, rounds, s), test)[:3] for s in SEEDS]
    rows = [[f"seed {seed}", *cells(*result)] for seed, result in zip(SEEDS, results, strict=True)]
    return markdown(["Run", "Test BLEU", "RIBES", "ms a sentence"], [*rows, ["mean", *cells(*np.mean(results, 0))]])


def variant(folder, name, dev, rounds):
    """The first run's configuration, changed and tuned again."""
    text = "\n".join(text for _, text in read_config(folder / "seed1.ini").lines)
    start = folder / f"{name.replace(' ', '-')}.start.ini"
    write_lines(start, [re.sub(*VARIANTS[name], text)])
    return tuned(start, folder / start.name.replace(".start", ""), dev, rounds)


def variants_table(folder, dev, test, rounds):
    results = {name: measure(variant(folder, name, dev, rounds), test) for name in VARIANTS}
    resampled = dict(zip(results, resampled_scores(tuning.BLEU(), [r[3] for r in results.values()]), strict=True))
    rows = []
    for name, (bleu, ribes, seconds, _) in results.items():
        p = [f"{p_value(bleu - results[b][0], resampled[name] - resampled[b]):.3f}" if b != name else "" for b in BASES]
        rows.append([name, *cells(bleu, ribes, seconds), f"{seconds / results['glue'][2]:.2f}", *p])
    header = ["Setting", "Test BLEU", "RIBES", "ms a sentence", "Relative time", *(f"p against {b}" for b in BASES)]
    return markdown(header, rows)


def beams_table(folder, dev, rounds, limit):
    rows = []
    for name, tuned_as, settings in ("all", "all", {}), ("best", "best", {}), ("top 2", "best", {"positions": 2}):
        results = [measure(variant(folder, tuned_as, dev, rounds), dev, limit, beam=beam, **settings) for beam in BEAMS]
        enough = next(result for result in results if result[0] >= max(other[0] for other in results) - 0.1)
        texts = [f"{bleu:.2f}, {1000 * seconds:.0f} ms" for bleu, _, seconds, _ in results]
        rows.append([name, *(f"**{t}**" if r is enough else t for t, r in zip(texts, results, strict=True))])
    return markdown(["Dev BLEU by beam", *BEAMS], rows)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--dev", nargs=2, required=True, metavar="SRC REF")
@click.option("--test", nargs=2, required=True, metavar="SRC REF")
@click.option("--rounds", default=6, help="Of tuning from the system's own weights.")
@click.option("--more-rounds", default=3, help="Of tuning a variant, from the first run's weights.")
@click.option("--beam-sentences", default=500, help="How many dev sentences the beams are compared on.")
@click.option("--table", "tables", multiple=True, default=["runs", "variants", "beams"])
def main(folder, dev, test, rounds, more_rounds, beam_sentences, tables):
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    threadpool_limits(1)
    makers = {
        "runs": lambda: runs_table(folder, dev, test, rounds),
        "variants": lambda: variants_table(folder, dev, test, more_rounds),
        "beams": lambda: beams_table(folder, dev, more_rounds, beam_sentences),
    }
    for table in tables:
        print(makers[table](), flush=True)


if __name__ == "__main__":
    main()

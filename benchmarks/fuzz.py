"""Feeds damaged files to every reader, and what they accept to the kernels. Meant for a build with
AddressSanitizer; docs/architecture.md has the command. tests/cython_ext runs a few seeded rounds of it."""

import json
import logging
import lzma
import random
import re
import tempfile
import time
from pathlib import Path

import click
import numpy as np

import rdlm
import tuning
from featurefn import InputError, insertion
from featurefn.decoder import Decoder
from featurefn.decoder.output import nbest_lines
from featurefn.features.config import read_config
from featurefn.lm.arpa import read_arpa
from featurefn.nbest import stream_nbest
from featurefn.trees import (
    ParallelTrees,
    parse_brackets,
    read_links,
    read_parallel,
    read_trees,
    to_brackets,
    to_conllu,
    to_xml,
)
from rdlm.moses.nplm import read_nplm

TREE = "[sent [root [sb [d [D the]] [N owls]] [V hoot] [mo [R a]]]]"
SYSTEM = Path(__file__).parents[1] / "tests/stored/1"
NPLM = (
    "\\config\nngram_size 2\nvocab_size 2\ninput_embedding_dimension 1\nnum_hidden 0\noutput_embedding_dimension 2\n\n"
    "\\vocab\n<unk>\na\n\n\\input_embeddings\n1\n2\n\n\\hidden_weights 1\n1\n2\n\n\\output_weights\n1 2\n3 4\n\n"
    "\\output_biases\n1\n2\n\n\\end\n"
)
ARPA = (
    "\\data\\\nngram 1=3\nngram 2=1\n\n"
    "\\1-grams:\n-1\t<s>\t-1\n-1\ta\t-2\n-1\t</s>\n\n\\2-grams:\n-1\t<s> a\n\n\\end\\\n"
)
PIECES = [
    "",
    *'[]<>"|=_-0123 9\t\n\0^é#{}',
    "|||",
    "[Q ",
    "[^a ",
    "[N b]",
    "</tree>",
    "99999999999",
    "-1",
    "1e999",
    "\ufeff",
]


def readers():
    """For each format, a sound file and what to do with one."""
    model = rdlm.RDLM.load(SYSTEM / "rdlm")
    decoder = Decoder(SYSTEM / "system.ini", beam=3)
    inserter = insertion.InsertionModel.load(SYSTEM / "insertion")
    source = parse_brackets(TREE)

    def trees(path):
        found = read_trees(path)
        model.score(found)
        list(decoder.decode(found, 3, threads=1))
        tuning.evaluate(path, [path], ["bleu", "hwcm", "ter", "chrf"])
        links = inserter.guess_links(found, found)
        inserter.log_probabilities(insertion.extract_examples(found, found, links))
        return [*to_brackets(found), *to_xml(found), *to_conllu(found)]

    def lists(path):
        for batch in (lists.translations for lists in stream_nbest(path, {"trees", "links"}, source)):
            insertion.evaluate(
                inserter, ParallelTrees(source.take(batch.sentences), batch.trees, batch.links), any_scheme=True
            )

    def foreign(path):
        return list(stream_nbest(path))

    conll = "# c\n1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n" + "".join(
        f"{word}\ta\t_\tN\t_\t_\t{head}\tsb\t_\t_\n" for word, head in enumerate([3, 0, 2, 1], 1)
    )
    return {
        "brackets": (f"[Q [SSTART <s>] {TREE} [N c] [x [^x [N a] [N b]] [g [y [N a]]]] [SEND </s>]]\n", trees),
        "xml": ("\n".join(to_xml(source)), trees),
        "conll": (conll, trees),
        "nbest": (f"0 ||| the owls hoot a ||| A= 1 -2 B_x= 3 ||| 4 ||| 0-0 1-1 2-2 ||| {TREE}\n" * 2, lists),
        "marian": ("0 ||| a@@ b ||| 0-0 ||| WordScores= 1 ||| F0= 1 ||| 1\n" * 2, foreign),
        "sockeye": (
            '{"sentence_id": 1, "translation": "a", "translations": ["a", "b"], "scores": [[1], [2]]}',
            foreign,
        ),
        "fairseq": ("S-1\tx\nH-1\t-1\ta\nH-0\t-2\tb\nD-0\t-2\tb\nD-1\t-1\ta\n", foreign),
        "jsonl": ('{"id": 0, "text": "a", "score": 1, "features": {"f": [1, 2]}, "links": "0-0"}\n' * 2, foreign),
        "links": ("0-0 12-3\n\n1-1\n", read_links),
        "arpa": (ARPA, lambda path: read_arpa(path).score(source)),
        "nplm": (NPLM, lambda path: read_nplm(path).network.score(np.zeros((1, 2), np.int32))),
        "ini": ("[feature]\nRDLM path=a name=B tuneable=0\n[weight]\nB= 1 2 # c\nW_a= 1\n", read_config),
    }


def damage(text, rng):
    parts = re.findall(r"\w+|\W", text) if rng.random() < 0.5 else list(text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(parts) + 1)
        start = rng.randrange(len(parts) + 1)
        new = parts[start : start + rng.randint(1, 12)] if rng.random() < 0.3 else [rng.choice(PIECES)]
        parts[at : at + rng.choice([0, 1, 1, 5])] = new
    return "".join(parts)


def models():
    """For each kind of model file, a sound one and what to do with one."""
    pairs = read_parallel(SYSTEM / "src.trees", SYSTEM / "tgt.trees", SYSTEM / "links").take([0, 1])

    def score(path):
        for normalized in True, False:
            assert np.isfinite(rdlm.load_model(path).score(pairs.target, normalized=normalized, spread=True)).all()

    def insert(path):
        model = insertion.InsertionModel.load(path)
        insertion.evaluate(model, pairs)
        model.guess_links(pairs.source, pairs.target)

    def decode(path):
        path.with_suffix(".ini").write_text(f"[feature]\nTreeRules path={path.name} insertion=all beam=3\n")
        decoder = Decoder(path.with_suffix(".ini"))
        return [[*nbest_lines(0, decoded, decoder.model)] for decoded in decoder.decode(pairs.source, 3, threads=1)]

    uses = dict.fromkeys(["rdlm", "neural", "ngram"], score) | {"insertion": insert, "rules": decode}
    return {name: (lzma.decompress((SYSTEM / name).read_bytes()), use) for name, use in uses.items()}


def damage_bytes(data, rng):
    """Changes a digit of the header, or overwrites some bytes of one array."""
    data, start = bytearray(data), 8 + int.from_bytes(data[:8], "little")
    if rng.random() < 0.2:
        data[rng.choice([digit.start() for digit in re.finditer(rb"\d", data[:start])])] = rng.choice(b"0123456789-.")
        return data
    first, end = rng.choice([e["data_offsets"] for e in json.loads(data[8:start]).values() if "data_offsets" in e])
    size = min(rng.choice([1, 1, 4, 64, 4096]), end - first)
    for _ in range(rng.choice([1, 30])):
        at = start + rng.randint(first, end - size)
        data[at : at + size] = rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size, b"\x02" * size])
    return data


def is_refused(read, content, path):
    """Any other error than InputError is a finding."""
    path.unlink(missing_ok=True)  # overwriting would wait for the disk
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        read(path)
    except InputError:
        return True
    except Exception as error:
        error.add_note(f"while reading {content!r}" if isinstance(content, str) else f"in {read.__name__}")
        raise
    return False


@click.command(help=__doc__)
@click.option("--seconds", default=120)
@click.option("--seed", default=1)
def main(seconds, seed):
    logging.disable()
    rng = random.Random(seed)
    counts = np.zeros(2, int)
    cases = [(damage, *case) for case in readers().values()] + [(damage_bytes, *case) for case in models().values()]
    with tempfile.TemporaryDirectory() as folder:
        while time.process_time() < seconds:
            for spoil, content, read in cases:
                counts[int(is_refused(read, spoil(content, rng), Path(folder, "damaged")))] += 1
    print(f"{counts[0]:,} files read and {counts[1]:,} refused")


if __name__ == "__main__":
    main()

"""Input at the limits works, and input past them is refused, under a cap on memory and time."""

import random
import resource
import subprocess
import sys

import pytest

from featurefn import InputError
from featurefn.io import files
from featurefn.trees import read_trees


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (40, 40))

    command = [sys.executable, "-m", "featurefn", "-q", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


def conll(heads):
    return "".join(f"{word}\tw{word % 9}\t_\tN\t_\t_\t{head}\tdep\t_\t_\n" for word, head in enumerate(heads, 1))


def tangled(n):
    """A chain through the words in random order."""
    order = random.Random(1).sample(range(1, n + 1), n)
    heads = dict(zip(order, [0, *order], strict=False))
    return conll(heads[word] for word in range(1, n + 1))


PAST = {
    "line": (lambda: "[a [b c]]\n" + "[" + "1" * 20_000_000, "bad:2: this line has over 4,194,304 characters"),
    "digits": (lambda: "1" * 4_000_000, "bad:1: found plain text"),
    "words": (lambda: conll(range(100_000)), "bad:5001: this sentence has over 5000 words"),
    "flat": (lambda: "[a " + "[N w] " * 5001 + "]", "bad:1: this sentence has over 5000 words"),
    "nesting": (lambda: "[a " * 1_000_000, "bad:1: this tree has over 20000 nodes"),
    "xml": (lambda: '<tree label="a">' * 100_000, "bad:1: this tree has over 20000 nodes"),
    "crossing": (lambda: conll([*range(500), 1, *[500] * 500]), "bad:1: a tree of 1001 words needs over 50000 lifts"),
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(name, toy, write):
    make, message = PAST[name]
    done = capped("rdlm", "score", toy / "toy.rdlm", write("bad", make()))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_at_the_limits(toy, write):
    trees = write("trees", "\n".join([conll(range(5000)), conll([0, *[1] * 4999]), tangled(200)]))
    assert len(capped("rdlm", "score", toy / "toy.rdlm", trees).stdout.splitlines()) == 3
    assert "0.00" in capped("evaluate", "--reference", trees, trees, "--metrics", "ter,hwcm,chrf").stdout
    links = write("links", "0-0 1-1\n" * 3)
    assert (
        "trees:5002: a word has over 1000 dependents"
        in capped("insertion", "eval", toy / "toy.insertion", trees, trees, links).stderr
    )


def test_declared_sizes_are_not_trusted(write, tmp_path):
    keys = (
        "ngram_size input_vocab_size output_vocab_size input_embedding_dimension num_hidden output_embedding_dimension"
    )
    nplm = "\\config\n" + "".join(f"{key} {10**9}\n" for key in keys.split()) + "\n\\input_embeddings\n1 2\n\n"
    arpa = f"\\data\\\nngram 1={10**15}\n\n\\1-grams:\n-1\ta\n\n\\end\\\n"
    header = (2**62).to_bytes(8, "little") + b'{"__metadata__":{"featurefn"'
    for content, message in (nplm, "but \\config implies"), (arpa, "and holds [1]"), (header, "damaged or cut short"):
        assert message in capped("lm", "import", write("bad", content), "-o", tmp_path / "out").stderr


def test_a_sentence_that_never_ends_is_not_held_in_memory(write, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 100)
    monkeypatch.setattr(files, "LARGEST_BLOCK", 1000)
    with pytest.raises(InputError, match="bad:1: one sentence runs on"):
        read_trees(write("bad", conll([0]) + "# and on\n" * 1000))


def test_a_long_plain_line_is_refused_with_its_place_in_every_command(cli, pipeline, write, tmp_path):
    long, ini = "w " * 5001, write("ini", "")
    text, good = write("bad", f"a\n{long}\n"), write("good", "a\nb\n")
    cli("lm", "kneser-ney", good, "-o", tmp_path / "lm")
    for command in (
        ["convert", text, "--to", "text"],
        ["evaluate", "--reference", good, text],
        ["perplexity", "-m", tmp_path / "lm", text],
        ["lm", "kneser-ney", text, "-o", tmp_path / "out"],
        ["align", good, text],
        ["parse", text, "--parser", pipeline],
        ["tune", "-f", ini, "--nbest", good, "--reference", text],
    ):
        assert "bad:2: this sentence has over 5000 words" in cli.fails(*command)
    for line in "0 ||| {} |||  ||| 1", "H-0\t-1\t{}", '{{"id": 0, "text": "{}"}}':
        lists = write("bad", f"{line.format('a')}\n{line.format(long)}\n")
        assert "bad:2: this sentence has over 5000 words" in cli.fails("rescore", "-f", ini, lists)
    text = write("bad", "a\n" + "w" * 50_001)
    for command in ["parse", text], ["evaluate", "--reference", good, text]:
        assert "bad:2: this line has over 50,000 characters" in cli.fails(*command, "--parser", pipeline)

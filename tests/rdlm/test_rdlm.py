import gzip
import math
import pickle

import numpy as np
import pytest

import rdlm
from featurefn.network import KERNELS
from featurefn.trees import read_trees
from rdlm.moses.nplm import read_nplm
from rdlm.vocabulary import tree_vocabularies

PAIRS = {"small": (3, 0, 2), "wide": (2, 2, 1)}
NPLM = """\
\\config
version 1
ngram_size 3
vocab_size 3
input_embedding_dimension 1
num_hidden 0
output_embedding_dimension 2

\\vocab
<unk>
&apos;s

\\input_embeddings
1
2
3

\\hidden_weights 1
1 10
-1\t0

\\output_weights
0 0
1 1
2 2

\\output_biases
0
0.5
0
"""


def import_arguments(shared, pair):
    folder, (left, right, up) = shared / "golden/rdlm" / pair, PAIRS[pair]
    files = ["--head", folder / "head.nplm.gz", "--label", folder / "label.nplm.gz"]
    return ["rdlm", "import", *files, "--left", left, "--right", right, "--up", up]


@pytest.mark.parametrize("pair", PAIRS)
def test_imported_models_give_moses_scores_with_every_kernel(pair, cli, shared, tmp_path, monkeypatch):
    cli(*import_arguments(shared, pair), "-o", tmp_path / "model")
    expected = np.loadtxt(shared / "golden/rdlm" / pair / "scores.tsv")
    for kernel in KERNELS:
        monkeypatch.setenv("FEATUREFN_KERNEL", kernel)
        score = ["rdlm", "score", tmp_path / "model", shared / "golden/rdlm/trees.gz"]
        found = np.hstack([np.loadtxt(cli(*score, *flag).splitlines()) for flag in (["--unnormalized"], [])])
        assert found.shape == (500, 4)
        assert np.abs(found - expected).max() < 0.002


def test_moses_own_feature_line_loads(cli, shared, write):
    folder = shared / "golden/rdlm/wide"
    trees = gzip.decompress((folder.parent / "trees.gz").read_bytes()).decode().splitlines()
    lists = write("list", "".join(f"{i} ||| x |||  ||| 0 ||| {tree}\n" for i, tree in enumerate(trees)))
    line = (
        f"RDLM path_head_lm={folder}/head.nplm.gz path_label_lm={folder}/label.nplm.gz context_left=2 context_right=2"
    )
    out = cli("rescore", "-f", write("ini", f"[feature]\n{line} context_up=1 normalize_label_lm=true"), lists)
    found = np.array([row.split("|||")[2].split()[1:] for row in out.splitlines()], float)
    assert np.abs(found - np.loadtxt(folder / "scores.tsv")[:, [0, 3]]).max() < 0.002


def test_wrong_context_sizes_are_refused(cli, shared, tmp_path):
    assert "ngram_size 14 and 13, not 12" in cli.fails(
        *import_arguments(shared, "small"), "--up", 3, "-o", tmp_path / "m"
    )
    assert not list(tmp_path.iterdir())


def test_the_vocabulary_is_the_one_that_moses_made(shared):
    trees = read_trees(shared / "data/multi30k/train.de.conllu.gz").projective()
    expected = read_nplm(shared / "golden/rdlm/small/head.nplm.gz").inputs.strings
    assert tree_vocabularies(trees, 11, 3000)[0].strings == expected


def test_an_old_nplm_file_with_a_short_word_list(write):
    model = read_nplm(write("old", NPLM.replace("\n", "\r\n")))
    assert model.inputs.strings == model.outputs.strings == ["<unk>", "'s"]
    event = np.array([[0, 1, 1]], np.int32)
    assert model.network.score(event, False) == [21.5]
    assert model.network.score(event) == pytest.approx([21.5 - math.log(1 + math.exp(21.5) + math.exp(42))])


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("1 1\n", "1 nan\n", ":24: this row is not 2 finite numbers"),
        ("1 1\n", "1\n", ":24: this row is not 2 finite numbers"),
        ("0.5\n0\n", "0.5\n", ":27: \\output_biases has shape (2, 1)"),
        ("\\output_biases", "\\end", "no section \\output_biases"),
        ("num_hidden 0\n", "", "no number for num_hidden"),
        ("version 1", "version 2", "has version 2"),
        ("\\config", "config", ":1: found 'config'"),
    ],
)
def test_faults_in_an_nplm_file(old, new, message, cli, write, tmp_path):
    path = write("bad", NPLM.replace(old, new))
    arguments = ["--head", path, "--label", path, "--left", 0, "--right", 0, "--up", 1, "-o", tmp_path / "model"]
    assert message in cli.fails("rdlm", "import", *arguments)


def test_training_reports_the_perplexity_of_the_model_that_it_saves(cli, toy, tmp_path):
    dev, model = toy / "dev.tgt.conllu", tmp_path / "model"
    sizes = ["--left", 1, "--right", 1, "--up", 1, "--embedding", 8, "--hidden", 20, "--epochs", 2, "--vocab-size", 90]
    cli("rdlm", "train", toy / "train.tgt.conllu", "--dev", dev, "-o", model, *sizes, "--threads", 1)
    reported = [float(line.split()[-1]) for line in cli.messages.splitlines() if "dev perplexity" in line]
    (row,) = cli.json("perplexity", "-m", model, dev)
    best = min(reported[:2]), min(reported[2:])
    assert (row["word_perplexity"], row["label_perplexity"]) == pytest.approx(best, abs=0.001)
    assert row["unknown"] > 0
    assert "pseudo-perplexities" in cli("perplexity", "-m", model, dev)
    assert len(rdlm.RDLM.load(model).word.outputs) == 90
    assert list(tmp_path.iterdir()) == [model]


def test_perplexity_follows_from_the_scores(cli, toy):
    model, reference = toy / "toy.rdlm", toy / "test.tgt.conllu"
    first, second = cli.json("perplexity", "-m", model, reference, toy / "test.nbest")
    words = len(read_trees(reference).words)
    expected = np.exp(-np.loadtxt(cli("rdlm", "score", model, reference).splitlines()).sum(axis=0) / words)
    assert first["words"] == second["words"] == words
    assert [first["word_perplexity"], first["label_perplexity"]] == pytest.approx(expected, rel=1e-4)
    assert first["perplexity"] == pytest.approx(expected.prod(), rel=1e-4)
    assert second["entropy_difference"] == pytest.approx(math.log(second["perplexity"], first["perplexity"]) - 1)


def test_plain_text_has_no_tree_perplexity(cli, toy, write):
    assert "text:1: found plain text" in cli.fails("perplexity", "-m", toy / "toy.rdlm", write("text", "owls hoot\n"))


def test_empty_trees_score_zero_and_models_pickle(toy, write):
    trees = read_trees(write("trees", "\n[sent [root [V koket]]]\n\n"))
    scores = rdlm.RDLM.load(toy / "toy.rdlm").score(trees)
    assert (scores[[0, 2]] == 0).all() and (scores[1] < 0).all()
    assert pickle.loads(pickle.dumps(rdlm.RDLM.load(toy / "toy.rdlm"))).score(trees).tolist() == scores.tolist()

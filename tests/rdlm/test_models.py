"""What holds for every neural model."""

import random
from dataclasses import replace

import numpy as np
import pytest

import rdlm
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, parse_brackets, read_trees
from rdlm.baselines.dependency import shen_events
from rdlm.baselines.ngram import ngram_events
from rdlm.events import dlm_events
from rdlm.moses.nplm import read_nplm
from rdlm.vocabulary import MARKERS
from tests.conftest import TINY

COMMANDS = {"RDLM": ["rdlm", "train"], "DLM": ["lm", "dlm"], "ShenLM": ["lm", "shen"], "NeuralLM": ["lm", "neural"]}
LETTERS = Vocabulary([*MARKERS, "<s>", "</s>", *"abcdefg"])


def rows_of(events):
    return {" ".join(LETTERS.strings[index] for index in row) for row in events.rows}


def test_shen_goes_outwards_with_trigram_context():
    trees = parse_brackets("[sent [x [x [N a]] [x [N b]] [x [N c]] [N d] [x [N e] [x [N f]]]] [x [N g]]]")
    assert rows_of(shen_events(trees, LETTERS)) == {
        "<start_head> <start_head> <root_head> <root_label> d",
        "<start_head> <start_head> <root_head> <root_label> g",
        "<start_head> <start_head> d <start_label> c",
        "<start_head> c d <start_label> b",
        "c b <null_head> <start_label> a",
        "<start_head> <start_head> d <stop_label> e",
        "<start_head> <start_head> e <stop_label> f",
    }


def test_dlm_sees_words_only():
    events = dlm_events(parse_brackets("[x [y [N a]] [N b] [z [N c]]]"), rdlm.Context(2, 1, 1), LETTERS)
    assert rows_of(events) == {
        "<start_head> <start_head> <stop_head> <root_head> b",
        "<start_head> <start_head> <head_head> b a",
        "a <head_head> <stop_head> b c",
    }


def test_ngrams_are_padded_and_ended():
    events, _ = ngram_events(Sentences.from_tokens([["a", "</s>"], []]), 3, LETTERS, LETTERS)
    assert rows_of(events) == {"<s> <s> a", "<s> a <unk>", "a <unk> </s>", "<s> <s> </s>"}


@pytest.fixture(scope="module")
def rare(toy):
    """The toy corpus, with one noun in ten replaced by a rare word."""
    rng, lines = random.Random(1), [line.split("\t") for line in (toy / "train.tgt.conllu").read_text().split("\n")]
    for fields in lines:
        if fields[4:5] == ["N"] and rng.random() < 0.1:
            fields[1] = "".join(rng.choices("aeiklmnrst", k=6))
    (toy / "rare.conllu").write_text("\n".join(map("\t".join, lines)))
    return toy / "rare.conllu"


@pytest.mark.parametrize("feature", COMMANDS)
def test_each_model_trains_sums_to_one_and_does_not_reward_nonsense(feature, cli, rare, toy, write, tmp_path):
    cli(
        *COMMANDS[feature],
        rare,
        "-o",
        tmp_path / "model",
        "--embedding",
        16,
        "--hidden",
        40,
        "--epochs",
        3,
        "--threads",
        1,
    )
    model, trees = rdlm.load_model(tmp_path / "model"), read_trees(toy / "dev.tgt.conllu")
    (row,) = cli.json("perplexity", "-m", tmp_path / "model", toy / "dev.tgt.conllu")
    assert row["word_perplexity"] < 25  # of about 150 outcomes
    for part in model.parts.values():
        context, n = np.random.default_rng(1).integers(0, 60, part.network.slots), len(part.outputs)
        events = np.column_stack([np.tile(context, (n, 1)), range(n)]).astype(np.int32)
        assert np.exp(part.network.score(events)).sum() == pytest.approx(1, abs=1e-4)

    lines = [line for line in (toy / "dev.nbest").read_text().splitlines() if " ulv " in line][:1]
    lines = ["0 " + lines[0].partition(" ")[2].replace("ulv", word) for word in ("xqzv", "ulv")]
    config = write("ini", f"[feature]\n{feature} path=model\n" + (toy / "moses.ini").read_text())
    assert "ulv" in cli("rescore", "-f", config, write("list", "\n".join(lines)), "--best")
    nonsense = replace(trees, words=np.full_like(trees.words, trees.symbols.add("xqzv")))
    assert (model.score(nonsense, spread=True)[:, 0] < model.score(nonsense)[:, 0] - 10).all()


def test_null_embeddings_are_the_means_of_their_slots(toy):
    model = rdlm.RDLM.load(toy / "toy.rdlm")
    for part, events in zip(model.parts.values(), model.events(read_trees(toy / "train.tgt.conllu")), strict=True):
        embeddings = part.network.arrays["embeddings"]
        nulls = embeddings[part.inputs.lookup([f"<null_{slot}>" for slot in range(part.network.slots)])]
        assert nulls == pytest.approx(embeddings[events.rows[:, :-1]].mean(axis=0, dtype=float), abs=1e-5)


def test_an_export_has_moses_spellings_and_imports_to_the_same_scores(cli, write, tmp_path):
    line = "[sent [root [sb [N R&amp;D]] [V &lt;] [o'a [N &apos;s]] [punct ['' &apos;&apos;]]]]\n"
    trees, head, label = read_trees(write("trees", line * 9)), tmp_path / "head", tmp_path / "label"
    model = rdlm.train(trees, trees, rdlm.Context(1, 1, 1), TINY)
    model.save(tmp_path / "model")
    printed = cli("rdlm", "export", tmp_path / "model", "--head", head, "--label", label)
    assert f"RDLM path_head_lm={head} path_label_lm={label} context_left=1 context_right=1 context_up=1\n" in printed
    words, same = (path.read_text().split("\\input_vocab\n")[1].split("\n\n")[0].split("\n") for path in (head, label))
    assert words == same and words[0] == "<unk>"
    assert {"R&amp;D", "&lt;", "&apos;s", "o'a", "''", "&apos;&apos;", "<null_6>"} <= set(words)
    imported = rdlm.import_moses(head, label, model.context)
    assert imported.score(trees).tolist() == model.score(trees).tolist()
    rdlm.export_moses(imported, tmp_path / "head2", tmp_path / "label2")
    assert (tmp_path / "head2").read_bytes() == head.read_bytes()
    assert "also an input" in cli.fails("rdlm", "export", tmp_path / "model", "--head", head, "--label", head)


def test_two_layer_networks_survive_export(shared, tmp_path):
    folder = shared / "golden/rdlm/wide"
    model = rdlm.import_moses(folder / "head.nplm.gz", folder / "label.nplm.gz", rdlm.Context(2, 2, 1))
    rdlm.export_moses(model, tmp_path / "head", tmp_path / "label")
    np.testing.assert_equal(read_nplm(tmp_path / "head").arrays(), model.word.arrays())


def test_the_neural_ngram_model_goes_to_nplm_and_back(cli, toy, tmp_path):
    text = read_trees(toy / "dev.tgt.conllu").plain
    model = rdlm.train_neural(text, order=3, recipe=TINY)
    model.save(tmp_path / "model")
    assert "order=3" in cli("lm", "export", tmp_path / "model", "-o", tmp_path / "nplm")
    cli("lm", "import", tmp_path / "nplm", "-o", tmp_path / "again")
    for name in "nplm", "again":
        assert rdlm.load_model(tmp_path / name).score(text).tolist() == model.score(text).tolist()


def test_vocabularies_are_marked_and_surprisals_add_up(cli, toy, rare, tmp_path):
    cli("lm", "kneser-ney", toy / "train.tgt.conllu", "-o", tmp_path / "arpa")
    command = ["perplexity", "-m", toy / "toy.rdlm", "-m", tmp_path / "arpa", "-m", toy / "toy.rdlm", rare]
    assert [(row["vocabulary"], row["comparable"]) for row in cli.json(*command)] == [(1, True), (2, False), (1, True)]
    assert "not comparable" in cli(*command)
    for model in toy / "toy.rdlm", tmp_path / "arpa":
        (row,) = cli.json("perplexity", "-m", model, rare)
        for level in "sentence", "word":
            rows = cli.json("perplexity", "-m", model, rare, "--surprisal", level)
            assert sum(r["surprisal"] for r in rows) == pytest.approx(row["words"] * np.log(row["spread_perplexity"]))
            assert sum(r["unknown"] for r in rows) == row["unknown"] > 0
        assert max(rows, key=lambda r: r["surprisal"])["unknown"]
        assert len(cli("perplexity", "-m", model, rare, "--surprisal", "word").splitlines()) == len(rows) + 1

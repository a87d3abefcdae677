"""Weights and lists mean what they mean in Moses."""

import json
import random

import pytest

from featurefn.features.config import read_config
from featurefn.nbest import rescore
from featurefn.trees import read_trees, to_brackets
from tuning import tune


def totals(config, lists, *more):
    return {line.split(" ||| ")[1]: float(line.split(" ||| ")[3]) for line in rescore(config, lists, *more)}


@pytest.mark.parametrize(
    "config, total",
    [
        ("[weight]\nA= 1 1\nA= 2 3\n", 32),
        ("[weight]\nA= 0 0\n[weight-file]\nsparse\n", 200),
        ("[weight]\nA= 0 0\nW_x= 3\n[weight-file]\nsparse\n", 300),
        ("[weight-overwrite]\nA= x 5 W_x= 1\n[weight]\nA= 2 3\n", 152),
        ("[weight]\nA= 2 3\n[weight-add]\nA= 9 9\nW_x= 1\n", 132),
    ],
)
def test_the_weight_that_counts_is_moses_and_survives_tuning(config, total, write, tmp_path):
    write("sparse", "W_x 1\nW_x 2\n")
    config, lists = write("ini", config), write("list", "0 ||| a ||| A= 1 10 W_x= 100 ||| 0.5\n")
    assert totals(config, lists) == {"a": total}
    tune(config, lists, write("ref", "a\n"), tmp_path / "tuned")
    assert totals(tmp_path / "tuned", lists) == {"a": total}


def test_an_overwritten_option_counts(write):
    config = write("ini", "[feature]\ntests.plugins:Length scale=2\n[feature-overwrite]\nLength0 scale=3\n")
    assert totals(config, write("list", "0 ||| a b |||  ||| 0\n")) == {"a b": 6}


def test_a_dense_name_may_hold_an_underscore(cli, write):
    config = "[feature]\nKENLM name=LM_news\nWordCount name=my_count\n[weight]\nLM_news= 2\nTM_a= 1 1\nmy_count= 10\n"
    out = cli("rescore", "-f", write("ini", config), write("list", "0 ||| a ||| LM_news= -1 TM_a= 3 4 ||| 0\n"))
    assert out == "0 ||| a ||| LM_news= -1 TM_a= 3 4 my_count= 1 ||| 15\n" and "LM_news (its" in cli.messages


def test_sparse_names_with_a_hash_go_to_a_weight_file_of_their_own(cli, write, tmp_path):
    lists = write("list", "0 ||| a b c # ||| A= 1 W_#= 1 ||| 1\n0 ||| a b c d ||| A= 0 ||| 0\n")
    command, tuned = ["tune", "--nbest", lists, "--reference", write("ref", "a b c d\n")], tmp_path / "tuned.ini"
    cli(*command, "-f", write("ini", "[weight]\nA= 0.1\n"), "-o", tuned, "--freeze", "A")
    assert list(rescore(tuned, lists, best=True)) == ["a b c d"]
    copy = write("copy.ini", tuned.read_text())
    weight, (file,) = read_config(copy).weights["W_#"].values, read_config(copy).weight_files
    cli(*command, "-f", write("ini", "[weight]\nA= 0.2\n"), "-o", tuned, "--freeze", "A")
    assert read_config(copy).weights["W_#"].values == weight != read_config(tuned).weights["W_#"].values
    assert "also an input" in cli.fails(*command, "-f", copy, "-o", file)


def test_weights_that_the_list_lacks_are_scaled_with_the_rest(write, tmp_path):
    lists = write("list", "0 ||| a b c x ||| A= 1 W_x= 1 ||| 0\n0 ||| a b c d ||| A= 1 ||| 0\n")
    weights = tune(
        write("ini", "[weight]\nA= 4\nW_absent= 2\n"), lists, write("ref", "a b c d"), tmp_path / "out"
    ).weights
    assert (weights["A"], weights["W_absent"]) == ([1], [0.5])


PENALISED = """\
0 ||| the cat sat down ||| LM0= -10 TM0= -1 ||| -6
0 ||| the cat sat up ||| LM0= -9 TM0= -2 ||| -6.5
0 ||| the Katze sat down ||| LM0= -4 TM0= -1 ||| -103
0 ||| a Katze sat down ||| LM0= -10 TM0= -0.5 ||| -6.7
"""
MOSES = "[feature]\nUnknownWordPenalty\n[weight]\nUnknownWordPenalty0= 1\nLM0= 0.5\nTM0= 1\n"


def test_what_a_total_holds_beyond_its_features_is_kept_through_tuning(write, tmp_path):
    config, lists = write("ini", MOSES), write("list", PENALISED)
    assert list(totals(config, lists).values()) == [-6, -6.5, -6.7, -103]
    result = tune(config, lists, write("ref", "the cat sat up\n"), tmp_path / "tuned").result
    assert result.score == 100 and list(rescore(tmp_path / "tuned", lists, best=True)) == ["the cat sat up"]
    again = write("again", "\n".join(rescore(tmp_path / "tuned", lists)))
    assert totals(tmp_path / "tuned", again) == pytest.approx(totals(tmp_path / "tuned", lists), abs=1e-4)
    assert totals(tmp_path / "tuned", again)["the Katze sat down"] < -100


@pytest.mark.parametrize("old, new, total", [("LM0= 0.5", "LM0= 1", -5), ("Penalty0= 1", "Penalty0= 0", -3)])
def test_other_weights_recover_nothing(old, new, total, write):
    assert totals(write("ini", MOSES.replace(old, new)), write("list", PENALISED))["the Katze sat down"] == total


def test_a_changed_weight_of_a_rare_feature_is_not_undone(write):
    lists = write("list", PENALISED + "0 ||| rare ||| LM0= -2 TM0= 0 W_r= 1 ||| -101\n")
    assert totals(write("ini", f"{MOSES}W_r= 7\n"), lists)["rare"] == -94


def test_stale_scores_are_computed_again(cli, toy, write, tmp_path):
    config = write("ini", (toy / "moses.ini").read_text() + f"[feature]\nRDLM path={toy}/toy.rdlm\nplugins:Words\n")
    fresh = cli("rescore", "-f", config, toy / "dev.nbest")
    fields = [line.split(" ||| ") for line in (toy / "dev.nbest").read_text().splitlines()]
    stale = write("stale", "\n".join(" ||| ".join([*f[:2], f"RDLM0= 5 5 {f[2]} Words0_x= 3", *f[3:]]) for f in fields))
    assert cli("rescore", "-f", config, stale) == fresh
    assert "RDLM0= 5 5" in cli("rescore", "-f", write("away", config.read_text().replace("toy.rdlm", "absent")), stale)
    assert "RDLM0 (its model is absent)" in cli.messages


def test_our_decoders_list_keeps_what_needs_its_derivation(cli, system, toy, write):
    source = toy / "dev.src.conllu"
    lists = write("list", cli("decode", "-f", system, source, "--beam", 5, "--n-best-list", "-", 3))
    again = totals(system, lists, source)
    assert again == pytest.approx({f[1]: float(f[3]) for f in (s.split(" ||| ") for s in lists.open())}, abs=1e-3)
    cli("rescore", "-f", system, lists, "--source", source)
    assert "InsertionPosition0 (it depends on the derivation)\ncomputed: LM0, NeuralLM0, RDLM0" in cli.messages


@pytest.mark.parametrize("output", ["elsewhere/tuned.ini", "-"])
def test_a_tuned_file_finds_its_models_from_another_folder(output, cli, toy, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("elsewhere/tuned.ini", "")
    config = write("system/moses.ini", (toy / "moses.ini").read_text())
    cli("lm", "kneser-ney", toy / "train.tgt.conllu", "--order", 2, "-o", "system/bigram.arpa")
    if out := cli(
        "tune", "-f", config, "--nbest", toy / "dev.nbest", "--reference", toy / "dev.tgt.conllu", "-o", output
    ):
        write("elsewhere/tuned.ini", out)
    cli("rescore", "-f", "elsewhere/tuned.ini", toy / "dev.nbest")
    assert "computed: LM0" in cli.messages


def test_one_line_without_links_changes_only_that_line(toy, write):
    config = write("ini", (toy / "moses.ini").read_text() + f"[feature]\nInsertionPosition path={toy}/toy.insertion\n")
    first, *rest = (toy / "dev.nbest").read_text().splitlines()
    fields = first.split(" ||| ")
    changed = write("list", "\n".join([" ||| ".join([*fields[:4], fields[5]]), *rest]))
    before, after = (set(rescore(config, path, toy / "dev.src.conllu")) for path in (toy / "dev.nbest", changed))
    assert len(after - before) == 1


def test_an_empty_candidate_does_not_win_for_having_no_events(toy, write):
    trees = read_trees(toy / "dev.tgt.conllu").take([0])
    text, tree = " ".join(next(trees.tokens())), next(to_brackets(trees))
    lists = write("list", f"0 |||  |||  ||| 0\n0 ||| {text} |||  ||| 0 ||| {tree}\n")
    assert list(rescore(write("ini", f"[feature]\nRDLM path={toy}/toy.rdlm\n"), lists, best=True)) == [text]


@pytest.mark.parametrize("row", [0, 23])
def test_one_placeholder_does_not_mute_its_feature(row, write, tmp_path):
    def score(placeholder):
        rng, records = random.Random(1), []
        for index in range(200):
            wrong = 9 if index == row else rng.randint(0, 5)
            lm = placeholder if index == row else -3 * wrong + rng.gauss(0, 1)
            records.append(
                {"id": index // 5, "text": "a " * (9 - wrong) + "x " * wrong, "score": rng.gauss(0, 2), "lm": lm}
            )
        lists = write("list", "\n".join(map(json.dumps, records)))
        return tune(write("ini", ""), lists, write("ref", ("a " * 9 + "\n") * 40), tmp_path / "out").result

    usual = score(-40)
    assert score(-1e9).score == pytest.approx(usual.score, abs=1) and usual.score > usual.start_score + 15

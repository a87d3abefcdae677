import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from featurefn.features.config import read_config
from featurefn.features.sparse import Sparse
from featurefn.symbols import Symbols
from tuning import BLEU, Candidates, MiraSettings, mira, tune

SENTENCES, EACH, DENSE = 12, 6, 3


def random_candidates(seed):
    rng, n = np.random.default_rng(seed), SENTENCES * EACH
    features = rng.normal(size=(n, 9))
    features[:, DENSE:] *= rng.random((n, 6)) < 0.3
    features[1::EACH] = features[::EACH]
    totals = rng.integers(5, 12, (n, 1)) - np.arange(4)
    counts = np.stack([rng.integers(1, totals + 1), totals], 2).reshape(n, 8)
    statistics, sparse = np.column_stack([counts, np.full(n, 8)]), csr_array(features[:, DENSE:])
    offsets = np.arange(0, n + 1, EACH, dtype=np.int32)
    return features, Candidates(
        offsets, features[:, :DENSE], Sparse(sparse.indptr, sparse.indices, sparse.data), statistics
    )


def plain_epoch(features, statistics, weights, free, settings):
    background, history = np.ones(9), [weights]
    for first in range(0, len(features), EACH):
        rows = [first, *range(first + 2, first + EACH)]  # the second repeats the first's features
        totals = statistics[rows] + background
        gain, model = BLEU().score(totals) / 100 * totals[:, 8], features[rows] @ history[-1]
        hope, fear = np.argmax(model + gain), np.argmax(model - gain)
        if settings.safe_hope and (scale := 5 * abs(gain[hope] / model[hope])) < 1:
            hope = np.argmax(scale * model + gain)
        if gain[hope] > gain[fear]:
            step = (features[rows[hope]] - features[rows[fear]]) * free
            if (loss := gain[hope] - gain[fear] - model[hope] + model[fear]) > 0:
                history.append(history[-1] + min(0.5, loss / (step @ step)) * step)
            background = 0.999 * background + statistics[rows[model.argmax() if settings.model_background else hope]]
    return np.mean(history, axis=0)


@pytest.mark.parametrize("seed", range(12))
def test_an_epoch_with_sparse_and_frozen_weights_follows_the_definition(seed):
    features, candidates = random_candidates(seed)
    start, free = np.linspace(-1, 1, 9) * (1 if seed < 6 else 30), np.arange(9) != seed % 2 * 99
    settings = MiraSettings(
        epochs=1, cap=0.5, shuffle=False, allow_worse=True, model_background=seed % 3 == 0, safe_hope=seed > 7
    )
    expected = plain_epoch(features, candidates.statistics, start, free, settings)
    expected /= np.abs(expected[:DENSE]).sum() if free.all() else 1
    assert mira(candidates, BLEU(), start, settings, free).weights == pytest.approx(expected)


def test_a_formula_in_python_tunes_as_the_compiled_one_does():
    class Called(BLEU):
        terms = ((BLEU().score, 9, 1),)

    candidates = random_candidates(1)[1]
    compiled, called = (mira(candidates, m, np.ones(9), MiraSettings(epochs=5)).weights for m in (BLEU(), Called()))
    assert called == pytest.approx(compiled)


def test_runs_are_averaged():
    candidates, settings = random_candidates(1)[1], MiraSettings(epochs=3, cap=0.5, allow_worse=True)
    single = [mira(candidates, BLEU(), np.ones(9), replace(settings, seed=seed)).weights for seed in (1, 2, 3)]
    assert mira(candidates, BLEU(), np.ones(9), replace(settings, runs=3)).weights == pytest.approx(np.mean(single, 0))


def test_scales_and_constant_features_do_not_wreck_it():
    """The first two features each tell part of a candidate's quality."""
    rng, n = np.random.default_rng(1), 4000
    features = rng.normal(size=(n, 4)) * [1, 1, 1, 0] + [0, 0, 0, 1]
    matches = (8 + 2 * features[:, 0] - 2 * features[:, 1]).round().clip(1, 20)
    statistics = np.column_stack([matches, np.full(n, 20)] * 4 + [np.full(n, 20)])
    offsets, none = np.arange(0, n + 1, 20, dtype=np.int32), Sparse.of([{}] * n, Symbols())
    usual, skewed = (
        mira(Candidates(offsets, features * scales, none, statistics), BLEU(), np.array([0, 0, 1, 1]) / scales)
        for scales in (np.ones(4), np.array([1e-6, 1e5, 1e3, 1e12]))
    )
    assert skewed.score == pytest.approx(usual.score, abs=0.5)
    assert usual.score > usual.start_score + 20


@pytest.mark.parametrize("metric", ["ter", "chrf+meteor+ribes", "2*bleu+plugins:ExactMatch"])
def test_any_metric_can_be_tuned_and_plotted(metric, cli, toy, write, tmp_path):
    config = write(
        "ini", (toy / "moses.ini").read_text() + f"[feature]\nRDLM path={toy}/toy.rdlm\n[weight]\nRDLM0= 0 0\n"
    )
    common = ["--reference", toy / "dev.tgt.conllu"]
    options = ["--metric", metric, "--freeze", "LM*", "--plot", tmp_path / "plot.svg", "-J", 10]
    cli("tune", "-f", config, "--nbest", toy / "dev.nbest", *common, *options, "-o", tmp_path / "tuned")
    best = write("best", cli("rescore", "-f", tmp_path / "tuned", toy / "dev.nbest", "--best"))
    before, after = (row[metric] for row in cli.json("evaluate", *common, toy / "dev.nbest", best, "--metrics", metric))
    assert after < before if metric == "ter" else after > before
    assert read_config(tmp_path / "tuned").weights["LM0"].values == read_config(config).weights["LM0"].values
    assert "RDLM0[1]" in (tmp_path / "plot.svg").read_text()
    assert "no feature to freeze" in cli.fails(
        "tune", "-f", config, "--nbest", toy / "dev.nbest", *common, "--freeze", "X"
    )


def test_tuning_never_returns_worse_weights():
    worse = 0
    for seed in range(20):
        candidates, settings = random_candidates(seed)[1], {"epochs": 1, "cap": 9}
        start = mira(candidates, BLEU(), np.ones(9), MiraSettings(cap=0.5)).weights
        result = mira(candidates, BLEU(), start, MiraSettings(**settings))
        assert BLEU().score(candidates.chosen_statistics(result.weights)) == result.score >= result.start_score
        worse += mira(candidates, BLEU(), start, MiraSettings(**settings, allow_worse=True)).score < result.start_score
    assert worse


def test_the_seed_decides_the_result():
    candidates = random_candidates(1)[1]
    first, again, other = (
        mira(candidates, BLEU(), np.ones(9), MiraSettings(seed=s)).weights.tolist() for s in (1, 1, 2)
    )
    assert first == again != other


def test_unshuffled_weights_are_kbmiras(shared, tmp_path):
    golden = shared / "golden/nbest"
    with open(golden / "kbmira.tsv") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    assert len(rows) == 6
    for metric, epochs, score, *weights in rows:
        files = golden / "start.ini", golden / "dev.nbest.gz", golden / "dev.ref.trees.gz", tmp_path / "ini"
        result = tune(*files, metric=metric, settings=MiraSettings(int(epochs), shuffle=False)).result
        assert result.score == pytest.approx(float(score), abs=0.2)
        if tolerance := {"1": 1e-4, "5": 1e-3}.get(epochs):
            found = [value for line in read_config(tmp_path / "ini").weights.values() for value in line.values]
            assert found == pytest.approx([float(weight) for weight in weights], abs=tolerance)


def test_empty_lines_and_a_constant_feature(cli, shared, tmp_path):
    ini, lists, reference = (shared / f"cases/empty-line.{suffix}" for suffix in ("ini", "nbest", "ref"))
    cli("tune", "-f", ini, "--nbest", lists, "--reference", reference, "-o", tmp_path / "ini")
    assert cli("rescore", "-f", tmp_path / "ini", lists, "--best") == reference.read_text()


def test_a_tuned_configuration_works_from_its_own_folder(cli, toy, tmp_path):
    added = "[feature]\nRDLM path=toy.rdlm # ours\nInsertionPosition path=toy.insertion\n[v]\n0\n"
    (toy / "added.ini").write_text((toy / "moses.ini").read_text() + added)
    tuned, source, reference = tmp_path / "tuned.ini", toy / "dev.src.conllu", toy / "dev.tgt.conllu"
    result = tune(toy / "added.ini", toy / "dev.nbest", reference, tuned, source=source, metric="bleu+hwcm").result
    cli("rescore", "-f", tuned, toy / "dev.nbest", "--source", source, "-o", tmp_path / "reranked")
    before, after = cli.json("evaluate", "--reference", reference, toy / "dev.nbest", tmp_path / "reranked")
    assert (after["bleu"] + after["hwcm"]) / 2 == pytest.approx(result.score)
    assert after["bleu"] > before["bleu"]
    for kept in "KENLM name=LM0 path=bigram.arpa\n", "toy.rdlm # ours\n", "[v]\n0\n":
        assert kept in tuned.read_text()
    assert "--source" in cli.fails("rescore", "-f", tuned, toy / "dev.nbest")


def test_frozen_partial_and_sparse_weights_are_written_back(write, tmp_path):
    features = "[feature]\nKENLM name=A tuneable-components=1,0\ntests.plugins:Length tuneable=false\n"
    write("sparse", "W_good -0.1\nW_absent 7\n")
    config = write("ini", f"{features}[weight-file]\nsparse\n[weight]\nA= 0.1 5 # first\nLength0= 3\n")
    lists = write("list", "0 ||| a b c x ||| A= 1 ||| 0\n0 ||| a b c d ||| A= 0 W_good= 1 ||| 0\n")
    tune(config, lists, write("reference", "a b c d\n"), tmp_path / "tuned")
    weights = {name: line.values for name, line in read_config(tmp_path / "tuned").weights.items()}
    assert (weights["A"][1], weights["Length0"], weights["W_absent"]) == (5, (3,), (7,))
    assert weights["W_good"][0] > weights["A"][0]
    assert " # first\n" in (tmp_path / "tuned").read_text()


def test_unequal_counts_are_refused_and_nothing_is_written(cli, toy, write, tmp_path):
    for lines in 39, 41:
        arguments = ["--nbest", toy / "dev.nbest", "--reference", write("ref", "a\n" * lines), "-o", tmp_path / "out"]
        assert f"has 40 sentences, but {tmp_path}/ref has {lines}" in cli.fails(
            "tune", "-f", toy / "moses.ini", *arguments
        )
    assert not (tmp_path / "out").exists()

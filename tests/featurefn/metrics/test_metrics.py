import random
from itertools import combinations

import numpy as np
import pytest
import sacrebleu
from scipy.stats import norm, sem

from featurefn import InputError
from featurefn.features import Translations
from featurefn.metrics.ribes import RIBES
from featurefn.trees import Sentences, parse_brackets
from tests import oracles
from tuning import BLEU, HWCM, References, evaluate, parse_metric


def text_files(write, *texts):
    return [write(f"text{number}", "".join(f"{line}\n" for line in lines)) for number, lines in enumerate(texts)]


@pytest.mark.parametrize("seed", range(60))
def test_bleu_chrf_and_ter_equal_sacrebleus(seed, write):
    rng = random.Random(seed)
    words, n = (
        ["a", "bc", "ü", "A", "a.", "x\u00a0y", "\u2028", "1,5", "3.", "&amp;", ".", "2-(b)"][: rng.randint(2, 12)],
        rng.choice([1, 2, 20]),
    )
    candidates, *references = (
        [" ".join(rng.choices(words, k=rng.randint(0, 12))) for _ in range(n)] for _ in range(rng.randint(2, 4))
    )
    candidate, *paths = text_files(write, candidates, *references)
    expected = {
        "bleu/none": sacrebleu.corpus_bleu(candidates, references, tokenize="none").score,
        "bleu": sacrebleu.corpus_bleu(candidates, references).score,
        "chrf": sacrebleu.corpus_chrf(candidates, references).score,
        "ter": sacrebleu.corpus_ter(candidates, references).score,
    }
    (row,) = evaluate(paths, [candidate], list(expected))
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert f"nrefs:{len(paths)}" in row["signatures"]["ter"]


@pytest.mark.parametrize("kinds, n, m", [(3, 40, 45), (30, 70, 60), (9, 2, 130), (9, 90, 3), (60, 30, 100)])
def test_ter_equals_sacrebleus_where_its_search_is_cut_short(kinds, n, m, write):
    rng = random.Random(kinds)
    candidates, references = ([" ".join(map(str, rng.choices(range(kinds), k=k))) for _ in range(2)] for k in (n, m))
    reference, candidate = text_files(write, references, candidates)
    assert evaluate(reference, [candidate], ["ter"])[0]["ter"] == pytest.approx(
        sacrebleu.corpus_ter(candidates, [references]).score
    )


def test_meteor_matches_stems_and_penalises_fragments(write):
    reference, candidate = text_files(write, ["die Hunde laufen schnell"], ["Schnell die Hunden x laufen"])
    mean = 0.8 * 1 / (0.9 * 0.8 + 0.1 * 1)
    assert evaluate(reference, [candidate], ["meteor/german"])[0]["meteor/german"] == pytest.approx(
        100 * mean * (1 - 0.5 * (3 / 4) ** 3)
    )


@pytest.mark.parametrize(
    "words, errors",
    [
        ("DET Case=Nom|Gender=Masc|Number=Sing 2 det, NOUN Case=Nom|Gender=Neut|Number=Sing 0 root", 1),
        ("DET Case=Nom|Gender=Masc|Number=Plur 2 nk, NOUN Case=Acc,Nom|Gender=Neut|Number=Plur 0 root", 0),
        ("ADJ Case=Dat 2 amod, NOUN Case=Acc 0 root", 1),
        ("PRON Number=Sing|Person=1 2 sb, VERB Number=Sing|Person=3|VerbForm=Fin 0 root", 1),
        ("NOUN Number=Sing 3 nsubj, AUX Number=Plur|VerbForm=Fin 3 aux, VERB VerbForm=Part 0 root", 1),
        ("NOUN Number=Sing 3 nsubj, NOUN Number=Sing 1 conj, VERB Number=Plur|VerbForm=Fin 0 root", 0),
        ("PRON Number=Sing 2 sb, AUX Number=Plur|VerbForm=Fin 0 root, NOUN Number=Plur 2 pd", 0),
    ],
)
def test_agreement_errors(words, errors, write):
    rows = enumerate(map(str.split, words.split(", ")), 1)
    path = write(
        "trees",
        "".join(f"{i}\tw\t_\t{tag}\t_\t{feats}\t{head}\t{label}\t_\t_\n" for i, (tag, feats, head, label) in rows),
    )
    assert evaluate(path, [path], ["agreement"])[0]["agreement_errors"] == errors


def test_agreement_is_not_quietly_zero_without_morphology(cli, write):
    path = write("trees", "[r [s [N a]] [V b]]")
    assert "morphology" in cli.fails("evaluate", "--reference", path, path, "--metrics", "agreement")


def test_the_bootstrap_agrees_with_the_normal_approximation(cli, write):
    """Under the plug-in metric, a score is a mean of n coin flips."""
    rng, n = np.random.default_rng(1), 400
    hits = rng.random((2, n)) < [[0.5], [0.56]]
    reference, *files = text_files(write, "a" * n, *np.where(hits[[0, 1, 0]], "a", "b"))
    name = "plugins:ExactMatch"
    first, other, copy = cli.json(
        "evaluate", "--reference", reference, *files, "--metrics", name, "--bootstrap", "--samples", 4000
    )
    assert first[f"{name}_interval"] == pytest.approx(
        100 * norm.ppf([0.025, 0.975], hits[0].mean(), sem(hits[0])), abs=0.5
    )
    differences = hits[1] * 1.0 - hits[0]
    assert other[f"{name}_p"] == pytest.approx(2 * norm.sf(abs(differences.mean()) / sem(differences)), abs=0.03)
    assert (first[f"{name}_p"], copy[f"{name}_p"]) == (None, 1)


def statistics(metric, candidates, references, sentences):
    references = parse_brackets("\n".join(references))
    trees = parse_brackets("\n".join(candidates), references.symbols)
    return metric.statistics(
        Translations(trees, np.array(sentences, np.int32), trees), References(references, references)
    )


def test_hwcm_counts_equal_enumeration():
    rng = random.Random(1)
    references, candidates = ([oracles.random_pieces(rng) for _ in range(n)] for n in (40, 200))
    found = statistics(HWCM(), map(oracles.glued, candidates), map(oracles.glued, references), np.arange(200) // 5)
    for index, row in enumerate(found):
        ours, theirs = oracles.head_chains(candidates[index]), oracles.head_chains(references[index // 5])
        counts = [ours & theirs, ours, theirs]
        assert row.tolist() == [sum(n for c, n in part.items() if len(c) == k) for k in (1, 2, 3, 4) for part in counts]
    assert found[:, 6].any()


def test_hwcm_of_a_shallow_tree_and_of_no_match():
    tree = "[sent [root [subj [det [DT the]] [NN owl]] [VB hoots]]]"
    found = statistics(HWCM(), [tree, f"[Q [SSTART <s>] {tree} [SEND </s>]]", "[N x]"], [tree], [0, 0, 0])
    assert found[0].tolist() == [3, 3, 3, 2, 2, 2, 1, 1, 1, 0, 0, 0]
    assert HWCM().score(found).tolist() == [75, 75, 0]


def test_a_mixture_is_the_weighted_mean():
    rng = random.Random(2)
    trees = [[oracles.glued(oracles.random_pieces(rng)) for _ in range(50)] for _ in range(2)]
    mixture = parse_metric("3*BLEU + hwcm")
    bleu, hwcm, both = (m.score(statistics(m, *trees, range(50)).sum(axis=0)) for m in (BLEU(), HWCM(), mixture))
    assert both == pytest.approx(0.75 * bleu + 0.25 * hwcm)
    assert min(bleu, hwcm) > 0


@pytest.mark.parametrize(
    "text", ["blue", "bleu+", "0*bleu+0*hwcm", "ter/x", "meteor/klingon", "absent:X", "plugins:Words"]
)
def test_bad_metrics_are_refused(text):
    with pytest.raises(InputError):
        parse_metric(text)


def test_mismatches_are_refused(cli, write, toy):
    message = cli.fails("evaluate", "--reference", write("r", "a\nb\nc\n"), write("c", "a\nb\n"))
    assert "has 2 sentences" in message and "has 3" in message
    assert "no sentences" in cli.fails(
        "evaluate", "--reference", write("r", "# a\n"), write("c", "# a\n"), "--metrics", "hwcm"
    )
    reference = toy / "test.tgt.conllu"
    assert "plain text" in cli.fails("evaluate", "--reference", reference, write("c", "a\n" * 40), "--metrics", "hwcm")


def test_moses_list_has_the_known_scores(cli, shared):
    golden = shared / "golden/nbest"
    (row,) = cli.json("evaluate", "--reference", golden / "test.ref.trees.gz", golden / "test.nbest.gz")
    assert (round(row["bleu"], 2), round(row["hwcm"], 2)) == (35.16, 38.83)


def plain_ribes(candidate, reference):
    """Each word is placed by its shortest context that both sentences have once; to the left, if both sides do."""

    def places(gram, words):
        return [start for start in range(len(words)) if words[start : start + len(gram)] == gram]

    ranks = []
    for i in range(len(candidate)):
        spans = [(start, start + w + 1) for w in range(len(candidate)) for start in (i - w, i)]
        for start, end in (span for span in spans if span[0] >= 0 and span[1] <= len(candidate)):
            if (
                len(found := places(candidate[start:end], reference))
                == len(places(candidate[start:end], candidate))
                == 1
            ):
                ranks.append(found[0] + i - start)
                break
    pairs = [a < b for a, b in combinations(ranks, 2)] or [len(ranks) == len(reference) == 1]
    brevity = min(1, np.exp(1 - len(reference) / len(candidate)))
    return np.mean(pairs) * (len(ranks) / len(candidate)) ** 0.25 * brevity**0.1


def test_ribes_follows_its_definition():
    rng = random.Random(1)
    ours, theirs = (
        [rng.choices("abcdefg"[: rng.randint(1, 7)], k=rng.randint(1, 9)) for _ in range(500)] for _ in "ab"
    )
    references = References(Sentences.from_tokens(theirs))
    candidates = Translations(Sentences.from_tokens(ours, references.text.symbols), np.arange(500, dtype=np.int32))
    assert RIBES().statistics(candidates, references)[:, 0] == pytest.approx(
        list(map(plain_ribes, ours, theirs, strict=True))
    )


def test_ribes_of_one_word_of_another_case_and_of_empty_lines(write):
    reference, candidate = text_files(
        write, ["Yes", "John hit Bob now", "a b", ""], ["yes", "Bob hit John now", "", "x"]
    )
    (row,) = evaluate(reference, [candidate], ["ribes", "ribes/mixed"])
    assert [row["ribes"], row["ribes/mixed"]] == pytest.approx([100 * (1 + 3 / 6) / 3, 100 * (3 / 6) / 3])

import random

import numpy as np
import pytest
import sacrebleu

from featurefn import InputError
from featurefn.features import Translations
from featurefn.trees import parse_brackets
from tests import oracles
from tuning import BLEU, HWCM, References, evaluate, parse_metric
from tuning.ribes import reference_positions, sentence_ribes


@pytest.mark.parametrize("seed", range(60))
def test_bleu_equals_sacrebleus(seed, write):
    rng = random.Random(seed)
    words, n = ["a", "b", "ü", "A", ".", "x\u00a0y", "\u2028"][: rng.randint(2, 7)], rng.choice([1, 2, 30])
    references, candidates = ([" ".join(rng.choices(words, k=rng.randint(0, 12))) for _ in range(n)] for _ in range(2))
    paths = [write(name, "".join(f"{s}\n" for s in lines)) for name, lines in (("r", references), ("c", candidates))]
    expected = sacrebleu.corpus_bleu(candidates, [references], tokenize="none").score
    assert evaluate(paths[0], paths[1:]) == [{"file": str(paths[1]), "bleu": pytest.approx(expected, abs=1e-9)}]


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


@pytest.mark.parametrize("text", ["blue", "bleu+", "0*bleu+0*hwcm"])
def test_bad_metrics_are_refused(text):
    with pytest.raises(InputError):
        parse_metric(text)


def test_text_is_not_taken_for_trees_and_escapes_match(write):
    for start in "[ music ] we", "# 1 is", "[1] [2] we", "1 2 3":
        lines = f"{start} don't know it\n"
        assert evaluate(write("r", lines), [write("c", lines.replace("'", "&apos;"))])[0]["bleu"] == 100


def test_mismatches_are_refused(cli, write, toy):
    message = cli.fails("evaluate", "--reference", write("r", "a\nb\nc\n"), write("c", "a\nb\n"))
    assert "has 2 sentences" in message and "has 3" in message
    reference = toy / "test.tgt.conllu"
    assert "plain text" in cli.fails("evaluate", "--reference", reference, write("c", "a\n" * 40), "--metrics", "hwcm")


def test_moses_list_has_the_known_scores(cli, shared):
    golden = shared / "golden/nbest"
    (row,) = cli.json("evaluate", "--reference", golden / "test.ref.trees.gz", golden / "test.nbest.gz")
    assert (round(row["bleu"], 2), round(row["hwcm"], 2)) == (35.16, 38.83)


def test_ribes_gives_the_worked_examples_of_its_paper(write):
    reference = "he was interested in world history because he read the book"
    candidate = "he read the book because he was interested in world history"
    assert reference_positions(candidate.split(), reference.split()) == [7, 8, 9, 10, 6, 0, 1, 2, 3, 4, 5]
    files = (
        write("r", f"{reference}\nJohn hit Bob yesterday\na b\n"),
        [write("c", f"{candidate}\nBob hit John yesterday\n\n")],
    )
    assert evaluate(*files, ["ribes"])[0]["ribes"] == pytest.approx(100 * (21 / 55 + 3 / 6 + 0) / 3)
    assert sentence_ribes(["a", "x", "c"], ["a", "b", "c", "d"]) == pytest.approx(
        (2 / 3) ** 0.25 * np.exp(-1 / 3) ** 0.1
    )

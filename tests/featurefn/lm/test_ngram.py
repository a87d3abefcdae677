import math
import random

import kenlm
import numpy as np
import pytest
from sacremoses import MosesDetokenizer

from featurefn import InputError
from featurefn.io import files
from featurefn.io.escaping import escape, unescape
from featurefn.lm import UnknownWords
from featurefn.lm.arpa import read_arpa, write_arpa
from featurefn.lm.kenlm_binary import KenLMBinary
from featurefn.lm.kneser_ney import train_kneser_ney
from featurefn.symbols import Symbols
from featurefn.trees import Sentences

WORDS = ["a", "'s", "R&D", "<", *(f"w{i}" for i in range(200))]
# Pruned: it lists "a b c" but not its suffix "b c", and has no <unk>.
ARPA = """
\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.1
-1\t</s>
-0.5\ta\t-0.2
-0.6\tb\t-0.3
-0.7\tc\t-0.4

\\2-grams:
-0.25\ta b\t-0.05
-0.3\t<s> a\t-0.07

\\3-grams:
-0.125\ta b c

\\end\\
"""


def random_text(seed, n, words=WORDS):
    rng, weights = random.Random(seed), [rank**-1.5 for rank in range(1, len(words) + 1)]
    return Sentences.from_tokens(rng.choices(words, weights, k=rng.randint(0, 9)) for _ in range(n))


@pytest.mark.parametrize("order, size", [(1, 300), (2, 2), (3, 300), (5, 300)])
def test_kneser_ney_distributions_sum_to_one(order, size):
    model = train_kneser_ney(random_text(1, size), order)
    outcomes = [word for word in model.vocabulary.strings if word not in ("<s>", "</s>")]
    for history in [*random_text(1, 10).tokens(), *random_text(2, 10).tokens(), ["a", "new"]]:
        scores = model.word_scores(Sentences.from_tokens([history, *([*history, word] for word in outcomes)]))
        assert np.exp(scores.word[scores.offsets[2:] - 1]).sum() + np.exp(scores.end[0]) == pytest.approx(1, abs=1e-5)


def test_kenlm_reads_our_arpa_and_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 999)
    model, text, path = train_kneser_ney(random_text(1, 500), 4), random_text(2, 200), tmp_path / "arpa"
    write_arpa(model, path)
    theirs = kenlm.Model(str(path))
    expected = [theirs.score(" ".join(map(escape, tokens))) * math.log(10) for tokens in text.tokens()]
    for ours in model, read_arpa(path), KenLMBinary(path):
        scores = ours.word_scores(text)
        assert scores.totals()[:, 0] == pytest.approx(expected, abs=1e-4)
        assert scores.unknown.tolist() == [word not in model.outcomes for tokens in text.tokens() for word in tokens]
    assert scores.unknown.any()


def test_a_pruned_arpa_file_scores_as_in_kenlm_and_converts_both_ways(cli, write, tmp_path):
    # More bigrams give KenLM's table room for the missing suffix.
    more = "".join(f"-0.9\t{first} {last}\n" for first in "abc" for last in ("a", "</s>"))
    larger = ARPA.replace("ngram 2=2", "ngram 2=8").replace("2-grams:\n", f"2-grams:\n{more}")
    text, theirs = random_text(3, 100, ["a", "b", "c", "d"]), kenlm.Model(str(write("arpa", larger)))
    cli("lm", "import", tmp_path / "arpa", "-o", tmp_path / "model")
    cli("lm", "export", tmp_path / "model", "-o", tmp_path / "again")
    expected = [theirs.score(" ".join(tokens)) * math.log(10) for tokens in text.tokens()]
    for name in "arpa", "again":
        assert read_arpa(tmp_path / name).score(text)[:, 0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("-0.25\ta b", "x\ta b", ":15: the score 'x'"),
        ("a b c\n", "a\n", ":19: this 3-gram has 1 words"),
        ("ngram 2=2", "ngram 2=3", ": declares"),
        ("\\end\\", "", ": declares"),
        ("ngram 3=1\n", "", ":14: an n-gram of the highest order has a back-off"),
        ("\\3-grams", "\\4-grams", ":18: 4-grams are not declared"),
    ],
)
def test_faults_in_an_arpa_file(old, new, message, write):
    with pytest.raises(InputError, match=f"bad{message}"):
        read_arpa(write("bad", ARPA.replace(old, new)))


def test_moses_kenlm_line(cli, write):
    write("lm.arpa", ARPA)
    config = write("ini", "[feature]\nKENLM name=LM factor=0 path=lm.arpa order=3 lazyken=0 oov-feature=1\n")
    scores = cli("rescore", "-f", config, write("list", "0 ||| a b c d |||  ||| 0\n")).split("|||")[2].split()
    expected = (-0.3 - 0.07 - 0.25 - 0.125 - 0.4 - 100 - 1) * math.log(10)
    assert (scores[0], float(scores[1]), scores[2]) == ("LM=", pytest.approx(expected), "1")


@pytest.mark.parametrize(
    "corpus, side, perplexity, words, unknown",
    [("multi30k", "de", 50.73, 13836, 412), ("tanaka", "en", 19.73, 4435, 19)],
)
def test_perplexity_is_lmplzs(corpus, side, perplexity, words, unknown, cli, shared, tmp_path):
    train, dev = (shared / f"data/{corpus}/{split}.{side}.conllu.gz" for split in ("train", "dev"))
    cli("lm", "kneser-ney", train, "-o", tmp_path / "arpa")
    (row,) = cli.json("perplexity", "-m", tmp_path / "arpa", dev)
    assert (row["perplexity"], row["words"], row["unknown"]) == (pytest.approx(perplexity, rel=0.005), words, unknown)


def test_a_class_spreads_all_its_mass_and_no_more():
    symbols = Symbols()
    seen = symbols.add_all(["a", "a", "b", "ab", "ba", "c"] * 3)
    unknown = UnknownWords.count(symbols, seen, np.array([1] * 17 + [0], np.int32), 3)
    assert np.exp(unknown.arrays["spelling"]).sum(axis=1) == pytest.approx(1)
    strings, longer = [""], [""]
    for _ in range(7):
        strings += (longer := [start + letter for start in longer for letter in "abc"])
    words = symbols.add_all(strings)
    spelled = np.exp(unknown.log_shares(symbols, words, np.full(len(words), 2))).sum()  # class 2 has no counts
    shares = np.exp(unknown.log_shares(symbols, words, np.ones(len(words), np.int32)))
    assert 0 < spelled < 1
    assert shares.sum() == pytest.approx((17 + 5 * spelled) / (17 + 5))
    assert shares[strings.index("a")] > shares[strings.index("b")] > shares[strings.index("bb")]


def test_unescaping_undoes_escaping_as_sacremoses_does():
    rng, theirs = random.Random(1), MosesDetokenizer()
    for _ in range(500):
        word = "".join(rng.choices([*"&<>'\"[]|;a", "amp", "lt;", "#91;", "copy;"], k=4))
        assert unescape(escape(word)) == word
        assert unescape(word) == theirs.unescape_xml(word)

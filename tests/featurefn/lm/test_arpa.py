"""ARPA files and KenLM's binaries, against KenLM itself. Given an ARPA file, `KenLMBinary` has KenLM read it."""

import math
import pickle
import random
import unicodedata
from dataclasses import replace

import kenlm
import numpy as np
import pytest

import rdlm
from featurefn import InputError
from featurefn.decoder import Decoder
from featurefn.io.escaping import escape
from featurefn.lm import loading
from featurefn.lm.arpa import read_arpa, write_arpa
from featurefn.lm.kenlm_binary import KenLMBinary
from featurefn.lm.kneser_ney import train_kneser_ney
from featurefn.lm.spelling import is_escaped, moses_spellings
from featurefn.trees import Sentences, read_trees
from rdlm.moses.nplm import read_nplm
from tests.conftest import TINY

UNIGRAMS = ["-2\t<unk>\t-0.15", "-99\t<s>\t-0.1", "-1\t</s>", "-0.5\ta\t-0.2", "-0.6\tb\t-0.3", "-0.7\tc\t-0.4"]
BIGRAMS = ["-0.25\ta b\t-0.05", "-0.3\t<s> a\t-0.07", "-0.35\tb c\t-0.09", "-0.45\tc </s>"]
TRIGRAMS = ["-0.125\ta b c", "-0.2\t<s> a b"]


def arpa(unigrams=(), bigrams=(), trigrams=(), without=None):
    orders = [[*UNIGRAMS, *unigrams], [*BIGRAMS, *bigrams], [*TRIGRAMS, *trigrams]]
    orders = [[line for line in lines if not (without and without in line)] for lines in orders]
    counts = "".join(f"ngram {n}={len(lines)}\n" for n, lines in enumerate(orders, 1))
    sections = "".join(f"\n\\{n}-grams:\n" + "\n".join([*lines, ""]) for n, lines in enumerate(orders, 1))
    return f"\\data\\\n{counts}{sections}\n\\end\\\n"


def sentences(words, n=300):
    rng = random.Random(1)
    return [rng.choices(words, k=rng.randint(0, 5)) for _ in range(n)]


def totals(model, tokens):
    return model.score(Sentences.from_tokens(tokens))[:, 0]


SOUND = {
    "plain": arpa(),
    "upper unk": arpa(bigrams=["-0.1\t<UNK> a"]).replace("<unk>", "<UNK>"),
    "both unks": arpa(["-3\t<UNK>"]),
    "no unk": arpa(without="<unk>"),
    "unk only in a bigram": arpa(without="-2\t<unk>", bigrams=["-0.1\ta <unk>", "-0.2\t<unk> b"]),
    "infinite start": arpa().replace("-99", "-inf"),
    "impossible words": arpa(["-inf\td", "-1e50\te"], ["-inf\tb a"]),
    "tabs in the header": arpa().replace("ngram ", "ngram \t").replace("=", "=\t"),
    "comments": "# made by hand\n\n" + arpa(),
    "Windows": arpa().replace("\n", "\r\n"),
    "no last line feed": arpa().rstrip(),
    "tabs between words": arpa().replace("a b", "a\tb"),
    "numbers": arpa(["-.5e+1\td\t+0.25", "0\te\t1E-2"]),
    "zero back-off at the top": arpa(trigrams=["-0.1\tb c </s>\t0"]),
    "no trigrams": arpa().replace("3=2", "3=0").replace("\n".join(TRIGRAMS), ""),
    "repeated": arpa(["-4\ta\t-1"], ["-4\ta b\t-1"], ["-4\ta b c"]),
    "quote and entity": arpa(['-0.9\t"\t-0.1', "-6\t&quot;"], ['-0.2\ta "', "-0.4\t&quot; a"]),
    "odd words": arpa(["-3\t\\end\\", "-3.5\t1.5", "-4\tno\u00a0break"], ["-0.2\ta 1.5"]),
    "padded starts": arpa(bigrams=["-0.1\t<s> <s>\t-0.8"], trigrams=["-0.01\t<s> <s> a"]),
}


@pytest.mark.parametrize("name", SOUND)
def test_what_kenlm_reads_scores_as_there(name, cli, write, tmp_path):
    path = write("lm", SOUND[name])
    tokens = sentences([*"aabbcde", '"', "&quot;", "<unk>", "<UNK>", "\\end\\", "1.5", "no\u00a0break"])
    theirs = kenlm.Model(str(path))
    expected = [theirs.score(" ".join(words)) * math.log(10) for words in tokens]
    cli("lm", "import", path, "-o", tmp_path / "imported")
    cli("lm", "export", tmp_path / "imported", "-o", tmp_path / "exported")
    for model in KenLMBinary(path), *(rdlm.load_model(tmp_path / each) for each in ("lm", "imported", "exported")):
        np.testing.assert_allclose(totals(model, tokens), expected, 1e-5)


@pytest.mark.parametrize(
    "content, message",
    [
        ("iARPA\n" + arpa(), ": is IRSTLM's iARPA"),
        (arpa(without="</s>"), ": has no 1-gram </s>"),
        (arpa(without="<s>"), ": has no 1-gram <s>"),
        (arpa(["0.001\td"]), ":13: the log probability '0.001' is above 0"),
        (arpa(["nan\td"]), ":13: the score 'nan'"),
        (arpa(["-1\td\t-inf"]), ":13: the score '-inf'"),
        (arpa(["-1\td\t-1e50"]), ":13: the back-off weight '-1e50' is too large"),
        (arpa(bigrams=["-1\ta d"]), ":19: the word 'd' is not among the 1-grams"),
        (arpa(bigrams=["-1\ta a 3"]), ":19: this 2-gram has more than 2 words"),
        (arpa(trigrams=["-1\tb c </s>\t-0.5"]), ":23: an n-gram of the highest order has a back-off"),
        (arpa(trigrams=["-1\tc a b"]), ": lists 'c a b' but not its context 'c a'"),
        (arpa().replace("ngram 2", "ngram 4"), ":3: this is not the count of 2-grams"),
        (arpa().replace("\\2-grams", "\\3-grams"), ":14: 3-grams are out of turn"),
        (arpa() + "more\n", ":25: text follows"),
        (arpa() + arpa(), ":25: a section follows"),
        ("some text\n", ": is neither"),
    ],
)
def test_what_kenlm_refuses_is_refused(content, message, write):
    path = write("bad", content)
    with pytest.raises(InputError, match="bad: KenLM cannot read"):
        KenLMBinary(path)
    with pytest.raises(InputError, match=f"bad{message}"):
        read_arpa(path)


@pytest.mark.parametrize(
    "content", ["Made by SRILM\n" + arpa(), arpa().replace("\t", " "), arpa().replace("m ", "m\t")]
)
def test_other_layouts_that_leave_no_doubt_are_read(content, write):
    tokens = sentences("abcd")
    expected = totals(read_arpa(write("usual", arpa())), tokens)
    np.testing.assert_equal(totals(read_arpa(write("other", content)), tokens), expected)


@pytest.mark.parametrize("load", [read_arpa, KenLMBinary])
def test_a_word_is_found_as_it_is_and_else_as_moses_spells_it(load, write):
    listed = ['"', "&quot;", "&apos;s", "[", "New&#32;York", "R&D&gt;"]
    model = load(write("lm", arpa([f"-{number}\t{word}" for number, word in enumerate(listed, 3)])))
    found = {'"': 3, "&quot;": 4, "'s": 5, "&apos;s": 5, "[": 6, "&#91;": 2, "New York": 7, "R&D>": 2}
    scores = model.word_scores(Sentences.from_tokens([word] for word in found))
    assert scores.word / math.log(10) == pytest.approx([-0.1 - value for value in found.values()])
    assert scores.unknown.tolist() == [value == 2 for value in found.values()]


@pytest.mark.parametrize("load", [read_arpa, KenLMBinary])
def test_letters_are_found_however_they_are_composed(load, write):
    words = ["f\u00fcr", "cafe\u0301", "l&apos;\u00e9t\u00e9"]
    model = pickle.loads(pickle.dumps(load(write("lm", arpa([f"-3\t{word}" for word in words])))))
    tokens = [[unicodedata.normalize(form, word.replace("&apos;", "'"))] for word in words for form in ("NFC", "NFD")]
    assert totals(model, tokens) == pytest.approx([-4.1 * math.log(10)] * 6)


def test_words_are_spelled_as_escape_spells_them():
    for characters in sentences([*"&<>'\"[]| a", "amp;"]):
        word = "".join(characters)
        assert is_escaped(escape(word)) == (escape(word) != word)
        assert moses_spellings([word]) == [word if is_escaped(word) else escape(word)]


@pytest.mark.parametrize("words", [['"', "'s"], ["&quot;", "&apos;s"], ['"', "&quot;", "&amp;quot;"]])
def test_a_model_of_raw_or_escaped_text_is_written_for_moses(words, tmp_path):
    corpus = sentences(["a", "b", *words])
    model = train_kneser_ney(Sentences.from_tokens(corpus), 3)
    assert not model.word_scores(Sentences.from_tokens([['"', "&quot;", *words]])).unknown.any()
    write_arpa(model, tmp_path / "arpa")
    assert read_arpa(tmp_path / "arpa").outcomes == model.outcomes
    assert len(model.outcomes) == 5 + len(words) and '"' in model.outcomes
    assert "&quot;" in kenlm.Model(str(tmp_path / "arpa"))
    for copy in read_arpa(tmp_path / "arpa"), KenLMBinary(tmp_path / "arpa"):
        np.testing.assert_allclose(totals(copy, corpus), totals(model, corpus), 1e-5)


def test_a_neural_model_of_escaped_text_knows_the_words_themselves(tmp_path):
    model = rdlm.train_neural(Sentences.from_tokens(sentences(["a", "&quot;"])), order=2, recipe=TINY)
    model.save(tmp_path / "model")
    for each in model, rdlm.load_model(tmp_path / "model"):
        raw, escaped, unknown = totals(each, [['"'], ["&quot;"], ["b"]])
        assert raw == escaped != unknown
    rdlm.export_neural(model, tmp_path / "nplm")
    assert '"' in read_nplm(tmp_path / "nplm").outputs.strings


def test_a_binary_searches_as_its_arpa_file_does(system, toy, write, tmp_path, monkeypatch):
    write_arpa(rdlm.load_model(system.parent / "ngram"), tmp_path / "lm")
    # IRSTLM lists <s> <s>, whose weight no sentence pays.
    padded = (tmp_path / "lm").read_text().replace("\\2-grams:\n", "\\2-grams:\n-0.1\t<s> <s>\t-0.8\n")
    count = next(line for line in padded.splitlines() if line.startswith("ngram 2="))
    write("lm", padded.replace(count, f"ngram 2={int(count[8:]) + 1}"))
    lines = f"TreeRules path={system.parent}/rules insertion=glue beam=3\nKENLM path=lm\n[weight]\nKENLM0= 1\n"
    config = write("ini", f"[feature]\n{lines}")
    source = read_trees(toy / "dev.src.conllu").take(range(10))
    ours = list(Decoder(config).decode(source))
    monkeypatch.setattr(loading, "MAGIC", b"\\data")
    for expected, found in zip(ours, Decoder(config).decode(source), strict=True):
        assert found.totals == pytest.approx(expected.totals, abs=1e-4)
        assert list(found.translations.text.tokens()) == list(expected.translations.text.tokens())
    assert KenLMBinary(tmp_path / "lm").state_width == 8


@pytest.mark.parametrize("magic", [loading.MAGIC, b"\\data"], ids=["arpa", "binary"])
def test_an_impossible_word_loses_in_a_list(magic, cli, write, monkeypatch):
    monkeypatch.setattr(loading, "MAGIC", magic)
    write("lm", arpa(["-inf\td"]))
    config = write("ini", "[feature]\nKENLM name=LM path=lm\n[weight]\nLM= 1\n")
    lines = cli("rescore", "-f", config, write("list", "0 ||| d |||  ||| 0\n0 ||| a |||  ||| 0\n")).splitlines()
    assert lines[0].startswith("0 ||| a ")
    assert float(lines[1].split()[-1]) == pytest.approx(-101 * math.log(10), abs=0.3)


@pytest.mark.parametrize("kind", ["kneser-ney", "neural"])
def test_sentence_markers_in_a_text_change_nothing(kind, tmp_path):
    def train(text, dev):
        if kind == "neural":
            return rdlm.train_neural(text, dev, 3, replace(TINY, epochs=1))
        return train_kneser_ney(text, 3)

    tokens = [*sentences([*"abc", *(f"w{n}" for n in range(200))]), ["a", "<s>", "</s>", "b"]]
    frames = [(["<s>"], ["</s>"]), (["<s>", "<s>"], []), ([], ["</s>"])] * len(tokens)
    plain = Sentences.from_tokens(tokens)
    marked = Sentences.from_tokens([*start, *words, *end] for words, (start, end) in zip(tokens, frames, strict=False))
    for name, text in ("plain", plain), ("marked", marked):
        train(text, text.take(range(20))).save(tmp_path / name)
    assert (tmp_path / "plain").read_bytes() == (tmp_path / "marked").read_bytes()
    model = rdlm.load_model(tmp_path / "plain")
    expected, found = (model.word_scores(text, spread=True) for text in (plain, marked))
    np.testing.assert_allclose(found.totals(), expected.totals())
    assert (found.predicted.sum(), found.unknown.sum()) == (len(plain.words), expected.unknown.sum())


def test_an_impossible_word_makes_the_perplexity_infinite(write):
    model = write("lm", arpa(["-inf\td"]))
    possible, impossible = write("possible", "a b\n"), write("impossible", "a d\n")
    _, row = rdlm.perplexity([model], [possible, impossible])
    assert row["perplexity"] == row["spread_perplexity"] == row["entropy_difference"] == math.inf
    assert [row["entropy_difference"] for row in rdlm.perplexity([model], [impossible, possible])] == [None, None]

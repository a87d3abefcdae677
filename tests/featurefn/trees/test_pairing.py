import random

import numpy as np
import pytest

from featurefn import InputError
from featurefn.insertion.words import vocabulary_of
from featurefn.lm.unknown import UnknownWords
from featurefn.symbols import Symbols, Vocabulary, by_frequency
from featurefn.trees import Sentences, read_trees
from featurefn.trees.pairing import check_lengths, check_words


def sentences(rng, n):
    words, weights = [f"w{rank}" for rank in range(3000)], [1 / rank for rank in range(1, 3001)]
    return [rng.choices(words, weights, k=rng.randint(5, 25)) for _ in range(n)]


def check(candidates, references):
    symbols = Symbols()
    check_words(Sentences.from_tokens(candidates, symbols), "out", Sentences.from_tokens(references, symbols), "ref")


def weakened(rng, references, kept):
    """With all but a share of the words replaced."""
    noise = [word for words in sentences(rng, len(references)) for word in words]
    return [[word if rng.random() < kept else rng.choice(noise) for word in words] for words in references]


@pytest.mark.parametrize("n", [3, 25, 300])
def test_weak_systems_and_tiny_files_pass(n):
    for seed in range(10):
        rng = random.Random(seed)
        references = sentences(rng, n)
        check(weakened(rng, references, 0.25), references)
        check([references[0]] * n, references)


def test_other_sentences_and_a_slipped_line_are_refused():
    rng = random.Random(1)
    references = sentences(rng, 300)
    output = weakened(rng, references, 0.6)
    for wrong in sentences(rng, 300), rng.sample(output, 300):
        with pytest.raises(InputError, match="no better than by chance"):
            check(wrong, references)
    with pytest.raises(InputError, match=r"from about sentence 2[0-2]\d on"):
        check([*output[:200], *output[201:], []], references)


def test_real_pairs_pass_and_shuffled_ones_do_not(shared):
    for source, target in (
        ("tanaka/test.ja", "tanaka/test.en"),
        ("ud/zh_pud-ud-test", "ud/ru_pud-ud-test"),
        ("multi30k/dev.en", "multi30k/dev.de"),
    ):
        ours, theirs = (read_trees(shared / f"data/{name}.conllu.gz").lengths for name in (source, target))
        for size in 20, 50, 500:
            for start in range(0, 500, size):
                check_lengths(ours[start : start + size], "source", theirs[start : start + size], "target")
        with pytest.raises(InputError, match="other sentences"):
            check_lengths(ours, "source", np.roll(theirs, 1), "target")


def test_commands_refuse_another_source(cli, toy, write):
    lines = (f"{i} ||| {'w ' * n} ||| A= 0 ||| 0\n" for i, n in enumerate(read_trees(toy / "train.tgt.conllu").lengths))
    command = "rescore", "-f", write("ini", "[weight]\nA= 1"), write("list", "".join(lines)), "--source"
    cli(*command, toy / "train.src.conllu")
    other = write("other", "\n\n".join((toy / "train.src.conllu").read_text().strip().split("\n\n")[::-1]))
    assert "other sentences" in cli.fails(*command, other)
    assert "other sentences" in cli.fails(
        "insertion", "eval", toy / "toy.insertion", other, toy / "train.tgt.conllu", toy / "train.align"
    )


def test_decomposed_letters_find_the_same_words():
    whole, apart = "f\u00fcr", "fu\u0308r"
    for listed in whole, apart:
        assert Vocabulary(["<unk>", listed]).lookup([whole, apart, "fur"]).tolist() == [1, 1, 0]
    symbols = Symbols()
    assert by_frequency(symbols, symbols.add_all([whole, apart, "a"]), at_least=2) == [whole]


def test_decomposed_letters_spell_the_same_unknown_words_and_endings():
    whole, apart = "gr\u00fcn", "gru\u0308n"
    symbols = Symbols()
    words = symbols.add_all([whole, apart, "sch\u00f6n", "scho\u0308n"])
    classes = np.zeros(4, np.int32)
    mixed = UnknownWords.count(symbols, words[[0, 1]], classes[:2], 1).log_shares(symbols, words, classes)
    alike = UnknownWords.count(symbols, words[[0, 0]], classes[:2], 1).log_shares(symbols, words, classes)
    assert mixed.tolist() == alike[[0, 0, 2, 2]].tolist()
    assert vocabulary_of("target_endings", ["<unk>", "r\u00fcn"]).lookup([whole, apart]).tolist() == [1, 1]

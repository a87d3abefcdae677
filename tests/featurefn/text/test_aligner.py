import random

from featurefn.text import aligner
from featurefn.trees import read_links


def test_windows_fit_eflomal_and_share_out_the_source():
    rng = random.Random(1)
    lengths = [0, 1, 3, 1023, 1024, 1531, 5000]
    for _ in range(300):
        n_source, n_target = (rng.choice([*lengths, rng.randint(1000, 5000)]) for _ in range(2))
        windows = list(aligner._windows(0, n_source, n_target))
        assert [word for window in windows for word in window.linked] == list(range(n_source))
        assert {word for window in windows for word in window.target} == set(range(n_target))
        for window in windows:
            assert len(window.source) <= 1023 >= len(window.target)
            assert set(window.linked) <= set(window.source)


def test_a_long_pair_gets_its_links(cli, write):
    length = 1024
    rng = random.Random(1)
    sentences = [rng.sample(range(1300), 10) for _ in range(800)]
    sentences[1] = rng.sample(range(1300), length)
    sentences[2] = []
    files = [write(side, "".join(" ".join(f"{side}{w}" for w in words) + "\n" for words in sentences)) for side in "st"]
    links = read_links(write("links", cli("align", *files)))
    assert "the first is number 2" in cli.messages
    assert len(links) == 800 and not links.lengths[2]
    long = links.take([1])
    assert (long.source == long.target).sum() > 0.9 * length

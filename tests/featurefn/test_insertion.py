import random

import numpy as np
import pytest
import torch

from featurefn.arrays import sum_ragged
from featurefn.features import Translations
from featurefn.insertion import InsertionModel, InsertionPosition, extract_examples, training
from featurefn.insertion.inputs import count_vocabularies, encode
from featurefn.network import KERNELS
from featurefn.trees import read_parallel
from tests import oracles


def toy_files(toy, split):
    return [toy / f"{split}.{name}" for name in ("src.conllu", "tgt.conllu", "align")]


def defined_examples(source, target, links):
    """(inserted, parent, distance, answer, positions) for one pair of head lists."""

    def gaps(heads, parent, child):
        row = [w for w, head in enumerate(heads) if w == parent or (head == parent and w != child)]
        left, right = row.index(parent), len(row) - row.index(parent) - 1
        siblings = [-1, *(-1 if word == parent else word for word in row), -1]
        distances = [*range(left + 1, 0, -1), *range(-1, -right - 2, -1)]
        return sum(w < child for w in row), [(*siblings[i : i + 2], parent, d) for i, d in enumerate(distances)]

    ranked = sorted(links, key=lambda link: (len(oracles.ancestors(target, link[1])), link[1]), reverse=True)
    mapped = dict(ranked)
    for word, parent in enumerate(source):
        if word in mapped and parent in mapped and target[mapped[word]] == mapped[parent]:
            place, source_gaps = gaps(source, parent, word)
            yield word, parent, source_gaps[place][3], *gaps(target, mapped[parent], mapped[word])


def test_examples_follow_the_definition(write):
    rng, count = random.Random(1), 0
    for _ in range(400):
        source, target = (oracles.random_heads(rng, rng.randint(2, 7)) for _ in range(2))
        links = [(rng.randrange(len(source)), rng.randrange(len(target))) for _ in range(8)]
        pair = read_parallel(
            write("source", oracles.conll(rng, source)),
            write("target", oracles.conll(rng, target)),
            write("links", " ".join(f"{s}-{t}" for s, t in links)),
        )
        e = extract_examples(pair.source, pair.target, pair.links)
        positions = list(zip(e.before, e.after, e.target_parent, e.target_distance, strict=True))
        found = [
            (e.inserted[i], e.source_parent[i], e.source_distance[i], e.answers[i] - start, positions[start:end])
            for i, (start, end) in enumerate(zip(e.offsets, e.offsets[1:], strict=False))
        ]
        assert found == list(defined_examples(oracles.lifted(source), oracles.lifted(target), links))
        count += len(found)
    assert count > 100


def test_nothing_of_the_removed_subtree_reaches_the_inputs(write):
    source = write("source", "[root [V sees] [oa [N owls]]]")
    inputs, vocabularies = [], None
    for target, links in [
        ("[root [sb [N a]] [V b] [oa [N c]] [mo [N d]]]", "0-1 1-2"),
        ("[root [mo [nk [D a]] [V d] [nk [N a]]] [sb [N a]] [V b] [mo [N d]]]", "0-4 1-1"),
    ]:
        pair = read_parallel(source, write("target", target), write("links", links))
        vocabularies = vocabularies or count_vocabularies(pair.source.take([0, 0]), pair.target.take([0, 0]))
        inputs.append(encode(extract_examples(pair.source, pair.target, pair.links), vocabularies))
    assert len(inputs[0].target) == 4
    np.testing.assert_equal(*inputs)


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_agree_with_torch(kernel, toy, tmp_path):
    pairs = read_parallel(*toy_files(toy, "dev"))
    examples = extract_examples(pairs.source, pairs.target, pairs.links)
    task = training.InsertionTask("paper", count_vocabularies(pairs.source, pairs.target), examples, examples).eval()
    task.output.weight.data *= 30
    task.export().save(tmp_path / "model")
    scores = InsertionModel.load(tmp_path / "model", kernel).log_probabilities(examples)
    assert sum_ragged(examples.offsets, np.exp(scores)) == pytest.approx(1)
    expected = [-task.loss(torch.tensor([i])).item() for i in range(40)]
    assert scores[examples.answers[:40]] == pytest.approx(expected, abs=1e-4)


def test_the_commands_learn_the_toy_grammars_order(cli, toy, tmp_path):
    train = ["insertion", "train", "--train", *toy_files(toy, "train"), "--dev", *toy_files(toy, "dev")]
    cli(*train, "-o", tmp_path / "model", "--architecture", "paper", "--threads", 1)
    assert "dev loss" in cli.messages
    result = cli.json("insertion", "eval", tmp_path / "model", *toy_files(toy, "test"))
    assert result.keys() >= {"examples", "candidates", "loss", "accuracy", "top2"}
    assert 0.85 < result["accuracy"] <= result["top2"] <= 1


def test_the_feature_sums_each_translations_examples(toy):
    pairs, feature = read_parallel(*toy_files(toy, "test")), InsertionPosition(toy / "toy.insertion")
    rows = np.array([7, 2, 2], np.int32)
    trees = pairs.target.take(rows)
    scores = feature.score(Translations(trees, rows, trees, pairs.links.take(rows), pairs.source))
    for row, (log_probability, count) in zip(rows, scores, strict=True):
        alone = feature.model.evaluate(pairs.take([row]))
        assert count == alone["examples"] == pairs.source.lengths[row] - 1
        assert log_probability == pytest.approx(-alone["loss"] * count)


@pytest.mark.parametrize(
    "corpus, source, target, counts, positions",
    [("multi30k", "en", "de", [204073, 7464, 7296], 3.35), ("tanaka", "ja", "en", [92710, 911, 959], 4.10)],
)
def test_real_corpora_give_the_independent_counts(shared, corpus, source, target, counts, positions):
    for split, count in zip(["train", "dev", "test"], counts, strict=True):
        stem = shared / "data" / corpus / split
        pairs = read_parallel(f"{stem}.{source}.conllu.gz", f"{stem}.{target}.conllu.gz", f"{stem}.align.gz")
        examples = extract_examples(pairs.source, pairs.target, pairs.links)
        assert len(examples) == count
    assert examples.offsets[-1] / count == pytest.approx(positions, abs=0.005)

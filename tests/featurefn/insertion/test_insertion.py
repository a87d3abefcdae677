import random

import numpy as np
import pytest
import torch

from cython_ext.trees.shape import extents
from cython_ext.trees.subtrees import neighbours, outlines, relation
from featurefn.arrays import sum_ragged
from featurefn.features import SLOT, Translations
from featurefn.insertion import InsertionModel, InsertionPosition, evaluate, extract_examples, training
from featurefn.insertion.examples import examples_of
from featurefn.insertion.recipe import RECIPES, Lesson, count_vocabularies
from featurefn.insertion.thinning import thinned_examples
from featurefn.network import KERNELS
from featurefn.trees import ParallelTrees, Trees, parse_brackets, read_links, read_parallel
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


def untrained(architecture, pairs):
    """A task with random weights, large enough that every input moves the scores."""
    pairs = ParallelTrees(pairs.source.projective(), pairs.target.projective(), pairs.links)
    lesson = Lesson(
        architecture, count_vocabularies(architecture, pairs), pairs, 1, pairs.target, pairs, RECIPES[architecture]
    )
    task = training.InsertionTask(training.new_network(lesson), lesson).eval()
    task.network.output.weight.data *= 30
    return task


@pytest.mark.parametrize("architecture", RECIPES)
def test_nothing_of_the_removed_subtree_reaches_the_scores(architecture, toy, write):
    """Each example's subtree gives way to another, with other words and links, at any position."""
    pairs, rng = read_parallel(*toy_files(toy, "dev")), random.Random(1)
    model, changed = untrained(architecture, pairs).export(), 0
    for pair in (pairs.take([index]) for index in range(12)):
        examples, trees = examples_of(pair), pair.target
        scores = np.split(model.log_probabilities(examples), examples.offsets[1:-1])
        links, heads = (
            list(zip(pair.links.source.tolist(), pair.links.target.tolist(), strict=True)),
            trees.heads.tolist(),
        )
        starts, ends = extents(trees.offsets, trees.heads)
        for inserted, first, expected in zip(examples.inserted, examples.offsets, scores, strict=False):
            parent, child = examples.target_parent[first], dict(links)[inserted]
            kept = [word for word in range(len(heads)) if not starts[child] <= word < ends[child]]
            point = rng.choice([starts[parent], parent, parent + 1, ends[parent]])
            order = [*(w for w in kept if w < point), "below", "top", "after", *(w for w in kept if w >= point)]
            new_heads = {**{w: heads[w] for w in kept}, "below": "top", "after": "top", "top": parent}
            rows = [word if word in kept else rng.randrange(len(heads)) for word in order]
            target = Trees.from_heads(
                trees.symbols,
                np.array([0, len(order)], np.int32),
                np.array([-1 if new_heads[w] == -1 else order.index(new_heads[w]) for w in order], np.int32),
                **{name: getattr(trees, name)[rows] for name in ("words", "tags", "labels")},
            )
            moved = [(s, t) for s, t in links if t in kept] + [(inserted, "top"), (rng.choice(links)[0], "below")]
            moved = read_links(write("links", " ".join(f"{s}-{order.index(t)}" for s, t in moved)))
            after = extract_examples(pair.source, target, moved)
            for index in np.flatnonzero(after.inserted == inserted):
                assert (
                    model.log_probabilities(after)[slice(*after.offsets[index : index + 2])].tolist()
                    == expected.tolist()
                )
                changed += 1
    assert changed > 50


def test_outlines_and_relations():
    trees = parse_brackets(
        "[r [s [d [D a]] [N b]] [m [R c]] [V d] [o [d [D e]] [N f] [p [P g] [n [N h]]]]]"
    ).projective()
    assert outlines(trees)[[3, 5, 6, 2]].tolist() == [
        [1, 5, 5, 0, 7, 8],
        [4, 6, 6, 4, 7, 4],
        [7, 7, 7, -1, 7, 2],
        [-1] * 5 + [1],
    ]
    kinds, tops = np.transpose([relation(neighbours(trees), 2, other) for other in (-1, 3, 2, 0, 1, 5, 7)])
    assert len(set(kinds)) == 7 and tops.tolist() == [-1, 3, 2, 1, 1, 5, 5]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("architecture", RECIPES)
def test_kernels_agree_with_torch(architecture, kernel, toy, tmp_path, monkeypatch):
    pairs = read_parallel(*toy_files(toy, "dev"))
    task, examples = untrained(architecture, pairs), examples_of(pairs)
    task.export().save(tmp_path / "model")
    model = InsertionModel.load(tmp_path / "model", kernel)
    scores = model.log_probabilities(examples)
    assert sum_ragged(examples.offsets, np.exp(scores)) == pytest.approx(1)
    expected = [-task.loss(torch.tensor([i])).item() for i in range(len(pairs))]
    means = np.bincount(examples.trees, scores[examples.answers]) / np.bincount(examples.trees)
    assert means == pytest.approx(expected, abs=1e-4)
    monkeypatch.setattr("featurefn.insertion.batching._TASK", 7)
    assert model.log_probabilities(examples, 2).tolist() == scores.tolist()


def test_thinning_keeps_every_example_and_hides_siblings(toy):
    pairs = untrained("paper", read_parallel(*toy_files(toy, "dev"))).lesson.pairs
    whole, thinned = examples_of(pairs), thinned_examples(pairs, 1, 0.5, np.random.default_rng(1))
    assert sorted(thinned.source.words[thinned.inserted]) == sorted(whole.source.words[whole.inserted])
    assert thinned.offsets[-1] < 0.85 * whole.offsets[-1]
    assert (thinned.target.words[thinned.after[thinned.after >= 0]] == SLOT).any()
    assert (thinned.target.words[thinned.target_parent] != SLOT).all()


@pytest.mark.parametrize("architecture", RECIPES)
def test_the_commands_learn_the_toy_grammars_order(architecture, cli, toy, tmp_path):
    train = ["insertion", "train", "--train", *toy_files(toy, "train"), "--dev", *toy_files(toy, "dev")]
    cli(*train, "-o", tmp_path / "model", "--architecture", architecture, "--threads", 1, "--epochs", 3)
    assert "dev loss" in cli.messages
    result = cli.json("insertion", "eval", tmp_path / "model", *toy_files(toy, "test"))
    assert result.keys() >= {"examples", "candidates", "loss", "accuracy", "top2"}
    assert max(0.85, result["majority"], result["nearest"]) < result["accuracy"] <= result["top2"] <= 1
    parts = [(row["examples"], row["examples"] * row["accuracy"]) for row in result["relations"]]
    assert np.sum(parts, axis=0) == pytest.approx([result["examples"], result["examples"] * result["accuracy"]])


def test_a_sentences_positions_are_shown(cli, toy, write):
    files = (
        write("s", "[root [nsubj [N owls]] [V eat] [obj [det [D the]] [N nut]]]"),
        write("t", "[root [nsubj [N a]] [obj [N b]] [V c]]"),
    )
    rows = cli.json("insertion", "show", toy / "toy.insertion", *files, write("l", "1-2 3-1"))
    assert [(row["inserted"], row["position"], row["actual"]) for row in rows] == [
        ("the nut", "_ (a) c", False),
        ("the nut", "(a) _ c", True),
        ("the nut", "(a) c _", False),
    ]
    assert sum(row["probability"] for row in rows) == pytest.approx(1)


def test_the_lexicon_recovers_most_links(toy):
    pairs, model = read_parallel(*toy_files(toy, "test")), InsertionModel.load(toy / "toy.insertion")
    true, found = (
        {*zip(x.owners, x.source, x.target, strict=True)}
        for x in (pairs.links, model.guess_links(pairs.source, pairs.target))
    )
    assert len(true & found) > 0.8 * max(len(true), len(found))
    batch = Translations(pairs.target, np.arange(len(pairs), dtype=np.int32), pairs.target, None, pairs.source)
    assert InsertionPosition(toy / "toy.insertion").score(batch)[:, 1].sum() > 0.6 * len(examples_of(pairs))


def test_the_feature_sums_each_translations_examples(toy):
    pairs, feature = read_parallel(*toy_files(toy, "test")), InsertionPosition(toy / "toy.insertion")
    rows = np.array([7, 2, 2], np.int32)
    trees = pairs.target.take(rows)
    scores = feature.score(Translations(trees, rows, trees, pairs.links.take(rows), pairs.source))
    for row, (log_probability, count) in zip(rows, scores, strict=True):
        alone = evaluate(feature.model, pairs.take([row]))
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

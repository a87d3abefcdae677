"""The insertion model on candidates without links, and on wide trees."""

import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from featurefn import InputError
from featurefn.features import Translations
from featurefn.insertion import InsertionModel, InsertionPosition, batching, evaluate
from featurefn.trees import Links, ParallelTrees, parse_brackets, read_links, read_parallel


@pytest.fixture
def pairs(toy):
    return read_parallel(*(toy / f"test.{name}" for name in ("src.conllu", "tgt.conllu", "align")))


def candidates(pairs):
    return Translations(pairs.target, np.arange(len(pairs), dtype=np.int32), pairs.target, pairs.links, pairs.source)


def unlinked(batch, row):
    none = Links(np.zeros(2, np.int32), batch.links.source[:0], batch.links.target[:0])
    rows = np.where(np.arange(len(batch)) == row, len(batch), np.arange(len(batch)))
    return replace(batch, links=Links.join([batch.links, none]).take(rows))


def test_only_a_candidate_without_links_gets_guessed_ones(toy, pairs):
    feature = InsertionPosition(toy / "toy.insertion")
    batch = candidates(pairs)
    given = feature.score(batch)
    guessed = feature.score(replace(batch, links=None))
    first, *others = np.flatnonzero((given != guessed).any(axis=1) & (guessed[:, 1] > 0))
    assert others
    given[first] = guessed[first]
    np.testing.assert_equal(feature.score(unlinked(batch, first)), given)


def test_a_model_without_a_lexicon_needs_links(toy, pairs, tmp_path):
    model = InsertionModel.load(toy / "toy.insertion")
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith("lexicon")}
    InsertionModel(model.vocabularies, arrays, model.settings).save(tmp_path / "model")
    feature = InsertionPosition(tmp_path / "model")
    batch = candidates(pairs)
    np.testing.assert_equal(feature.score(batch), InsertionPosition(toy / "toy.insertion").score(batch))
    with pytest.raises(InputError, match=r"model: a candidate of sentence 3 has no links, .* no lexicon"):
        feature.score(unlinked(batch, 3))


def test_batches_change_no_score(toy, pairs, monkeypatch):
    feature = InsertionPosition(toy / "toy.insertion")
    batch = unlinked(candidates(pairs), 5).take([9, 5, 5, 0, 1, 30])
    expected = feature.score(batch), evaluate(feature.model, pairs)
    monkeypatch.setattr(batching, "_BATCH", 60)
    np.testing.assert_equal((feature.score(batch), evaluate(feature.model, pairs)), expected)


def test_flat_trees_take_little_memory(toy, write):
    model = InsertionModel.load(toy / "toy.insertion")
    rng = random.Random(1)

    def flat(side):
        words = [word for word in model.vocabularies[f"{side}_words"].strings if word.isalpha()]
        return f"[root [V x] {' '.join(f'[obj [N {word}]]' for word in rng.choices(words, k=299))}]\n"

    links = read_links(write("links", f"{' '.join(f'{i}-{i}' for i in range(300))}\n" * 12))
    source, target = (parse_brackets("".join(flat(side) for _ in range(12))) for side in ("source", "target"))
    wide = ParallelTrees(source, target, links)
    tracemalloc.start()
    try:
        assert evaluate(model, wide, 8)["examples"] == 12 * 299
        assert InsertionPosition(toy / "toy.insertion", threads=8).score(candidates(wide))[:, 1].tolist() == [299] * 12
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


def test_a_line_without_links_changes_no_other_line_of_a_list(cli, toy, write):
    config = write("ini", f"{(toy / 'moses.ini').read_text()}[feature]\nInsertionPosition path={toy}/toy.insertion\n")
    first, *rest = (toy / "dev.nbest").read_text().splitlines(keepends=True)
    fields = first.split(" ||| ")
    assert fields[4].startswith(tuple("0123456789"))

    def rescored(name, line):
        lists = write(name, "".join([line, *rest]))
        return set(cli("rescore", "-f", config, lists, "--source", toy / "dev.src.conllu").splitlines())

    assert len(rescored("linked", first) - rescored("unlinked", " ||| ".join([*fields[:4], *fields[5:]]))) == 1

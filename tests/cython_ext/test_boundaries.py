"""Bad arrays and bytes raise; they never reach an unchecked loop."""

import random
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import fuzz
from cython_ext.containers.rows import distinct
from featurefn.trees import parse_brackets
from tests.oracles import random_predictor

TREE = "[sent [root [sb [N owls]] [V hoot]]]"


@pytest.mark.parametrize("width", [1, 2, 5])
def test_distinct_rows_equal_numpys(width):
    rows = np.random.default_rng(width).integers(-2, 3, (2000, width + 1), np.int32)[:, :-1]
    first, inverse = distinct(rows)
    assert first.tolist() == sorted(np.unique(rows, axis=0, return_index=True)[1])
    assert (rows[first][inverse] == rows).all()


@pytest.mark.parametrize("event", [[9, 0, 0], [0, -1, 0], [0, 0, 4], [0, 0, -1], [0, 0]])
def test_ids_outside_a_network_are_refused(event):
    with pytest.raises(ValueError, match=r"out of range|per slot"):
        random_predictor(1, 2, 9, 4).score(np.array([event], np.int32))


@pytest.mark.parametrize(
    "column, values",
    [("heads", [1, 0]), ("heads", [2, -1]), ("heads", [-1]), ("labels", [1, 99]), ("labels", [1, 0]),
     ("groups", [1, 0]), ("group_parents", [0]), ("offsets", [1, 2]), ("group_offsets", [0, 1, 1])],
)  # fmt: skip
def test_columns_that_are_no_trees_are_refused(column, values):
    with pytest.raises(ValueError):
        replace(parse_brackets(TREE), **{column: np.array(values, np.int32)})


@pytest.mark.parametrize("format", READERS := fuzz.readers())
def test_damaged_text_is_read_or_refused(format, tmp_path):
    (text, read), rng, path = READERS[format], random.Random(1), tmp_path / "damaged"
    assert not fuzz.is_refused(read, text, path)
    assert 0 < sum(fuzz.is_refused(read, fuzz.damage(text, rng), path) for _ in range(200)) < 200


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", MODELS := fuzz.models())
def test_a_damaged_model_is_used_or_refused(kind, tmp_path):
    (data, use), rng, path = MODELS[kind], random.Random(1), tmp_path / "damaged"
    assert not fuzz.is_refused(use, data, path)
    assert 0 < sum(fuzz.is_refused(use, fuzz.damage_bytes(data, rng), path) for _ in range(100)) < 100

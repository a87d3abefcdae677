"""Bad arrays and bytes raise; they never reach an unchecked loop."""

import random
from dataclasses import replace

import numpy as np
import pytest

from cython_ext.rows import distinct
from featurefn import InputError
from featurefn.nbest import stream_nbest
from featurefn.trees import parse_brackets, read_links, read_trees, to_brackets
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


def rewriter(format):
    return lambda path: list(to_brackets(read_trees(path, format)))


def read_lists(path):
    source = parse_brackets(TREE)
    return [to_brackets(lists.translations.trees) for lists in stream_nbest(path, {"trees", "links"}, source)]


@pytest.mark.parametrize(
    "text, read",
    [
        (f"[Q [SSTART <s>] {TREE} [^x [N a] [N b]] [SEND </s>]]\n", rewriter("brackets")),
        ('<tree label="sb"><tree label="N">owls</tree></tree>\n', rewriter("xml")),
        ("1\ta\t_\tN\t_\t_\t2\tsb\t_\t_\n2\tb\t_\tV\t_\t_\t0\troot\t_\t_\n", rewriter("conll")),
        (f"0 ||| owls hoot ||| A= 1 -2 B_x= 3 ||| 4 ||| 0-0 1-1 ||| {TREE}\n" * 2, read_lists),
        ("0-0 12-3\n\n1-1\n", read_links),
    ],
    ids=["brackets", "xml", "conll", "nbest", "links"],
)  # fmt: skip
def test_damaged_text_is_read_or_refused(text, read, write):
    rng, refused = random.Random(1), 0
    for _ in range(400):
        damaged = list(text)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged) + 1)
            damaged[at : at + rng.choice([0, 1, 1, 5])] = rng.choice(["", *'[]<>"|=_-0 9\t\n\0^é'])
        try:
            read(write("damaged", "".join(damaged)))
        except InputError as error:
            assert "damaged" in str(error)
            refused += 1
    assert 0 < refused < 400

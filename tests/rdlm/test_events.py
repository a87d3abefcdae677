import random

import pytest

from featurefn.symbols import Vocabulary
from featurefn.trees import parse_brackets
from rdlm.events import Context, extract_events
from rdlm.vocabulary import MARKERS, null_symbols, tree_vocabularies
from tests import oracles

EVERYTHING = Vocabulary([*MARKERS, *null_symbols(40), *oracles.WORDS, *oracles.TAGS, *oracles.LABELS])


@pytest.mark.parametrize("sizes", [(3, 0, 2), (0, 0, 1), (0, 2, 1), (2, 2, 3), (9, 3, 5)])
def test_events_follow_the_definition(sizes):
    rng = random.Random(sum(sizes))
    sentences = [oracles.random_pieces(rng) for _ in range(100)]
    trees = parse_brackets("\n".join(map(oracles.glued, sentences)))
    expected = [oracles.rdlm_events(pieces, *sizes) for pieces in sentences]
    for kind, events in enumerate(extract_events(trees, Context(*sizes), EVERYTHING, EVERYTHING, EVERYTHING)):
        rows = [tuple(EVERYTHING.strings[index] for index in row) for row in events.rows]
        found = sorted(zip(trees.owners[events.owners], rows, strict=True))
        assert found == sorted((tree, row) for tree, both in enumerate(expected) for row in both[kind])


def test_inputs_and_outputs_back_off_separately():
    trees = parse_brackets("[sb [N a] [new [X b]]]")
    inputs, outputs = Vocabulary([*MARKERS, "sb", "N"]), Vocabulary(["<unk>", "a"])
    for backoff, parent in (True, inputs["N"]), (False, 0):
        words, _ = extract_events(trees, Context(0, 0, 1), inputs, outputs, outputs, backoff)
        root = [inputs["<root_head>"], inputs["<root_label>"], inputs["sb"], 1]
        assert words.rows.tolist() == [root, [parent, inputs["sb"], 0, 0]]


def test_the_vocabulary_has_moses_order():
    trees = parse_brackets("[sent [root [sb [N x]] [V y] [sb [N z]] [mo [N z]]]]")
    vocabulary, labels = tree_vocabularies(trees, 11, 99)
    assert vocabulary.strings[43:] == ["sb", "sent", "root", "mo", "N", "V", "z", "y", "x"]
    assert labels.strings[4:] == ["sb", "sent", "root", "mo"]
    assert tree_vocabularies(trees, 11, None)[0].strings[-2:] == ["V", "z"]

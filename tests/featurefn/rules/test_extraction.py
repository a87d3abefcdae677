import numpy as np
import pytest

from featurefn.rules.extraction import ExtractionSettings, extract_rules
from featurefn.rules.table import STORED_SCORES, RuleTable
from featurefn.trees import read_parallel


def rules_of(write, source, target, links):
    """Each extracted rule, as `source -> target`, with its scores."""
    pairs = read_parallel(write("source", source), write("target", target), write("links", links))
    extract_rules(pairs, path := write("rules", ""), ExtractionSettings(short_spans=0, soft_links=False, least_count=1))
    table = RuleTable.load(path)
    branches, symbols, offsets = table.trie
    arrays, paths, rules = table.arrays, {0: []}, {}
    for node in range(len(symbols)):
        for child in range(branches[node], branches[node + 1]):
            paths[child] = [*paths[node], table.source_symbols.strings[symbols[child]] or "X"]
        for rule in range(offsets[node], offsets[node + 1]):
            rows = range(*arrays["offsets"][rule : rule + 2])
            side = [table.symbols[arrays["words"][r]] or f"X{int(arrays['aligned'][r]).bit_length()}" for r in rows]
            rules[f"{' '.join(paths[node])} -> {' '.join(side)}"] = dict(
                zip(STORED_SCORES, arrays["scores"][rule], strict=True)
            )
    return rules


def test_extraction_gives_phrases_slots_and_rules_without_their_floats(write):
    rules = rules_of(write, "[r [s [N a]] [V b] [o [N c]]]", "[r [s [N A]] [o [N C]] [V B]]", "0-0 1-2 2-1")
    assert set(rules) == {
        *("a -> A", "b -> B", "c -> C", "b c -> C B", "a b c -> A C B"),
        *("X c -> C X1", "b X -> X2 B", "X b c -> X1 C B", "a X c -> A C X2", "a b X -> A X3 B", "a X -> A X2"),
        *("X b X -> X1 X3 B", "a b -> A B", "X b -> X1 B"),  # the last two with c floating
    }


def test_extraction_attaches_unaligned_words_and_scores_rules(write):
    source, target = "[r [N a] [p [P wa]]]\n" * 3, "[r [d [D the]] [N A]]\n[r [N A]]\n[r [N Z]]\n"
    rules = rules_of(write, source, target, "0-1\n0-0\n0-0\n")
    assert {"a -> the A", "a wa -> A", "X wa -> X1", "X wa -> the X1"} <= set(rules)
    expected = {"forward": np.log(1.5 / 4), "backward": np.log(1.5 / 4), "lexical_forward": np.log(2 / 3), "twice": 1}
    assert {name: rules["a -> A"][name] for name in expected} == pytest.approx(expected)
    assert (rules["a wa -> the A"]["inserted"], rules["a wa -> the A"]["deleted"]) == (1, 1)

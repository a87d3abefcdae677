import os
import random
from collections import defaultdict

import numpy as np
import pytest

from featurefn import InputError
from featurefn.io.shards import Shards
from featurefn.rules import counting
from featurefn.rules.extraction import ExtractionSettings, extract_rules
from featurefn.rules.table import STORED_SCORES, RuleTable
from featurefn.trees import read_parallel
from featurefn.trees.lexicon import Lexicon
from tests import oracles
from tests.featurefn.rules.by_definition import Tree, table_of


def read_table(path):
    """For each source side, its rules in order: target side, forest and scores."""
    table = RuleTable.load(path)
    names = "branches", "branch_symbols", "rule_offsets", "offsets", "words", "tags", "labels", "heads", "aligned"
    branches, symbols, rule_offsets, offsets, words, tags, labels, heads, aligned = (
        table.arrays[name].tolist() for name in names
    )
    scores = table.arrays["scores"].tolist()
    sources = {0: ()}
    rules = defaultdict(list)
    for node in range(len(symbols)):
        for child in range(branches[node], branches[node + 1]):
            sources[child] = (*sources[node], table.source_symbols.strings[symbols[child]] or "X")
        for rule in range(rule_offsets[node], rule_offsets[node + 1]):
            rows = range(offsets[rule], offsets[rule + 1])
            target = tuple(table.symbols[words[r]] or f"X{aligned[r].bit_length()}" for r in rows)
            forest = tuple((table.symbols[tags[r]], table.symbols[labels[r]], heads[r], aligned[r]) for r in rows)
            rules[sources[node]].append((target, forest, dict(zip(STORED_SCORES, scores[rule], strict=True))))
    return rules


def rules_of(write, source, target, links):
    """Each extracted rule, as `source -> target`, with its scores."""
    pairs = read_parallel(write("source", source), write("target", target), write("links", links))
    extract_rules(pairs, path := write("rules", ""), ExtractionSettings(short_spans=0, soft_links=False, least_count=1))
    return {
        f"{' '.join(source)} -> {' '.join(target)}": scores
        for source, rules in read_table(path).items()
        for target, _, scores in rules
    }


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


def test_lexical_weights_average_over_a_words_links(write):
    source = "[r [N a] [m [N b]]]\n[r [N a]]\n[r [N a] [m [N c]]]\n"
    target = "[r [N A]]\n[r [N B]]\n[r [N B] [m [N D]] [m [N E]]]\n"
    rules = rules_of(write, source, target, "0-0 1-0\n0-0\n0-0\n")
    assert rules["a b -> A"]["lexical_forward"] == pytest.approx(np.log((1 / 3 + 1) / 2))
    assert rules["a b -> A"]["lexical_backward"] == pytest.approx(np.log(1 / 2 * 1 / 2))
    assert rules["a c -> B D"]["lexical_forward"] == pytest.approx(np.log(2 / 3 * 1 / 2))


def test_symbols_and_swapped_slots_are_counted(write):
    source = "[r [s [N a]] [V b] [o [N c]]]"
    rules = rules_of(write, source, "[r [o [N C]] [V B] [s [N A]]]", "0-2 1-1 2-0")
    names = "words", "rules", "slots", "swapped_slots"
    assert [rules["X b X -> X3 B X1"][name] for name in names] == [1, 1, 2, 1]
    assert [rules["a b X -> X3 B A"][name] for name in names] == [2, 1, 1, 0]


def test_a_word_that_never_translates_alone_gets_its_commonest_link(write):
    source = "[r [N a] [m [N b]]]\n" * 3
    rules = rules_of(write, source, "[r [N Z]]\n[r [N A]]\n[r [N A]]\n", "0-0 1-0\n" * 3)
    assert set(rules) == {"a b -> Z", "a b -> A", "a -> A", "b -> A"}
    expected = {"forward": np.log(0.5 / 3), "backward": np.log(0.5 / 2), "soft": 1, "once": 1}
    assert {name: rules["a -> A"][name] for name in expected} == pytest.approx(expected)


def test_the_stored_scores_keep_their_order():
    assert " ".join(STORED_SCORES) == (
        "forward backward lexical_forward lexical_backward once twice soft words rules slots swapped_slots "
        "deleted inserted loose"
    )


def random_pair(rng):
    """Two trees with few distinct words, and links near the diagonal. Half the pairs have the same shape."""
    n = rng.randint(1, 9)
    heads = oracles.lifted(oracles.random_heads(rng, n))
    target_heads = heads if rng.random() < 0.5 else oracles.lifted(oracles.random_heads(rng, n + rng.randint(0, 3)))
    m = len(target_heads)
    source = Tree(rng.choices("abcd", k=n), ["N"] * n, ["dep"] * n, heads)
    target = Tree(rng.choices("ABCD", k=m), rng.choices("NV", k=m), rng.choices(["one", "two"], k=m), target_heads)
    links = {(s, s * m // n) for s in range(n) if rng.random() < 0.7}
    links |= {(rng.randrange(n), rng.randrange(m)) for _ in range(rng.randrange(3))}
    for s, t in links:
        if rng.random() < 0.6:
            target.words[t] = source.words[s].upper()
    return source, target, sorted(links)


def conll(tree):
    rows = enumerate(zip(*tree, strict=True), 1)
    return "".join(f"{i}\t{word}\t_\t_\t{tag}\t_\t{head + 1}\t{label}\t_\t_\n" for i, (word, tag, label, head) in rows)


def written(write, pairs):
    sources, targets, alignments = zip(*pairs, strict=True)
    return read_parallel(
        write("source", "\n".join(map(conll, sources))),
        write("target", "\n".join(map(conll, targets))),
        write("links", "".join(" ".join(f"{s}-{t}" for s, t in links) + "\n" for links in alignments)),
    )


@pytest.mark.parametrize(
    "settings", [ExtractionSettings(), ExtractionSettings(0, False, 1), ExtractionSettings(2, True, 3)]
)
def test_the_table_is_that_of_the_definition(settings, write, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK", 50)
    monkeypatch.setattr(counting, "BUCKET", 200)
    rng = random.Random(settings.short_spans)
    pairs = [random_pair(rng) for _ in range(150)]
    corpus = written(write, pairs)
    extract_rules(corpus, tmp_path / "rules", settings, threads=2)
    is_firm = Lexicon(corpus).is_firm()
    assert 0.1 < is_firm.mean() < 0.9
    flags = iter(is_firm)
    aligned = []
    for source, target, links in pairs:
        firm = [link for link in links if next(flags)]
        aligned.append((source, target, [links, firm] if settings.soft_links else [links]))
    expected = table_of(aligned, settings.short_spans, settings.least_count)
    found = read_table(tmp_path / "rules")
    assert found.keys() == expected.keys()
    assert max(map(len, found.values())) == 30
    for source, rules in expected.items():
        assert [rule[:2] for rule in found[source]] == [rule[:2] for rule in rules]
        for (*_, scores), (*_, wanted) in zip(found[source], rules, strict=True):
            assert all(abs(scores[name] - value) < 1e-5 for name, value in wanted.items())


def flat_pair(n):
    words = [f"w{i}" for i in range(n)]
    tree = Tree(words, ["N"] * n, ["dep"] * n, [-1] + [0] * (n - 1))
    return tree, tree, [(i, i) for i in range(n)]


def test_the_longest_pairs_give_rules_whatever_their_spans(write, tmp_path):
    """Every span of 100 words, which is the most that a packed occurrence must tell apart."""
    extract_rules(written(write, [flat_pair(100)]), tmp_path / "rules", ExtractionSettings(100, least_count=1))
    found = read_table(tmp_path / "rules")
    assert {("w0", "X", "w99"), ("X", "w98", "X"), ("w0", "X", "w97", "X")} <= found.keys()
    for source, rules in found.items():
        assert [target for target, _, _ in rules] == [
            tuple(f"X{i}" if w == "X" else w for i, w in enumerate(source, 1))
        ]


def test_longer_pairs_are_left_out(write, tmp_path):
    with pytest.raises(InputError, match="no pair of up to 100 words has a link"):
        extract_rules(written(write, [flat_pair(101)]), tmp_path / "rules")
    extract_rules(written(write, [flat_pair(101), flat_pair(1)]), tmp_path / "rules")
    assert read_table(tmp_path / "rules").keys() == {("w0",)}


def test_more_pairs_than_a_chunk_may_hold_are_all_counted(write, tmp_path):
    extract_rules(written(write, [flat_pair(1)] * 3000), tmp_path / "rules")
    [(_, _, scores)] = read_table(tmp_path / "rules")["w0",]
    assert scores["forward"] == scores["backward"] == pytest.approx(np.log(2999.5 / 3000))


def test_counting_needs_no_more_disk_than_twice_the_table(write, tmp_path, monkeypatch):
    stores = set()
    peaks = []
    append = Shards.append

    def measured_append(self, rows):
        append(self, rows)
        stores.add(self)
        peaks.append(sum(os.fstat(own._file.fileno()).st_size for own in stores if not own._file.closed))

    monkeypatch.setattr(Shards, "append", measured_append)
    monkeypatch.setattr(counting, "BUCKET", 5000)
    rng = random.Random(1)
    extract_rules(written(write, [random_pair(rng) for _ in range(2000)]), tmp_path / "rules", threads=1)
    size = (tmp_path / "rules").stat().st_size
    assert size / 2 < max(peaks) < 2 * size
    assert all(own._file.closed for own in stores)

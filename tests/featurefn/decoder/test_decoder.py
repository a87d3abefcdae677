import itertools
import random
import re
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rdlm
from cython_ext.rules.spans import find_spans
from featurefn import InputError
from featurefn.arrays import offsets_of
from featurefn.decoder import Decoder
from featurefn.decoder.hypergraph import translations_of
from featurefn.features import SLOT, Translations
from featurefn.trees import Links, Trees, parse_brackets, read_parallel, read_trees, to_brackets
from tests import oracles
from tests.conftest import TINY

EXTRA = """
[feature]
DLM path=dlm
ShenLM path=shen normalize=true
RDLM name=Wide path=wide
KENLM name=Counting path=ngram oov-feature=1
InsertionPosition name=Finished path=insertion rerank=true
plugins:LongWords least=6
plugins:Words
plugins:Repeats
tests.plugins:Length
[weight]
DLM0= 0.01
ShenLM0= 0.02
Wide= 0.01 0.02
Counting= 0.01 -0.1
Finished= 0.01 0.01
LongWords0= 0.05
Words0_do= -0.3
Repeats0= -0.2
Length0= 0.01
"""


@pytest.fixture(scope="module")
def everything(system, toy):
    """A configuration with every kind of feature."""
    trees = read_trees(toy / "dev.tgt.conllu")
    rdlm.train_dlm(trees, trees, rdlm.Context(2, 0, 1), TINY).save(system.parent / "dlm")
    rdlm.train_shen(trees, trees, TINY).save(system.parent / "shen")
    rdlm.train(trees, trees, rdlm.Context(1, 2, 4), TINY).save(system.parent / "wide")
    (system.parent / "everything.ini").write_text(system.read_text() + EXTRA)
    return system.parent / "everything.ini"


def filled(rule, children):
    """A forest is a list of (word, tag, label, head). This one is the rule's, with a child in each slot."""
    children = iter(children)
    parts = [next(children) if word == SLOT else [(word, tag, label, -1)] for word, tag, label, _ in rule]
    starts = [0, *itertools.accumulate(map(len, parts))]
    roots = [
        [start + i for i, row in enumerate(part) if row[3] < 0] for start, part in zip(starts, parts, strict=False)
    ]
    forest = []
    for place, ((*_, head), part) in enumerate(zip(rule, parts, strict=True)):
        above = -1 if head < 0 else roots[head][-1 if head < place else 0]
        forest += [(*row[:3], above if row[3] < 0 else starts[place] + row[3]) for row in part]
    return forest


def enumerate_translations(decoder, source):
    """Every derivation of the hypergraph, scored as a finished translation: the best total of each text."""
    graph = decoder.hypergraph(source)
    edges = graph.edges
    columns = graph.rules
    rows = list(zip(columns.words, columns.tags, columns.labels, columns.heads, strict=True))
    rules = [rows[start:end] for start, end in itertools.pairwise(columns.offsets)]
    bundles = graph.bundles

    @cache
    def derivations(span):
        """The forest of each, and the sum of its edges' scores."""
        found = []
        for bundle in (bundle for bundle in bundles if bundle["span"] == span):
            n = bundle["n_children"]
            for edge in range(bundle["first_edge"], bundle["end_edge"]):
                slots = [derivations(bundle["children"][child]) for child in edges[edge]["children"][:n]]
                for chosen in itertools.product(*slots):
                    forest = filled(rules[edge], [forest for forest, _ in chosen])
                    found.append((forest, edges[edge]["score"] + sum(score for _, score in chosen)))
        return found

    spans = find_spans(source.heads, decoder.table.short_spans)[:, :2].tolist()
    forests, totals = zip(*derivations(spans.index([0, len(source.words)])), strict=True)
    words, tags, labels, heads = np.concatenate(forests).astype(np.int32).T.copy()
    offsets = offsets_of([len(forest) for forest in forests])
    trees = Trees.from_heads(decoder.table.symbols, offsets, heads, words=words, tags=tags, labels=labels)
    batch = Translations(trees, np.zeros(len(trees), np.int32), trees)
    totals = totals - 0.3 * np.array([tokens.count("do") for tokens in trees.tokens()])
    for name in decoder.model.computed.keys() - {"Rules0", "InsertionPosition0", "Words0", "Finished"}:
        totals += decoder.model.compute(name, batch) @ decoder.weights[name]
    best = {}
    for tokens, total in zip(trees.tokens(), totals, strict=True):
        best[" ".join(tokens)] = max(total, best.get(" ".join(tokens), -np.inf))
    return best, len(forests)


@pytest.mark.parametrize("insertion", ["glue", "all", "best"])
@pytest.mark.parametrize(
    "tree",
    [
        "[root [nsubj [det [D the]] [N owl]] [V eats] [punct [S .]]]",
        "[root [nsubj [N frogs]] [advmod [R never]] [V hear] [obj [N emus]]]",
        "[sent [obl [det [D the]] [amod [A red]] [N barn]] [root [V paints]]]",
    ],
)
def test_an_unlimited_beam_equals_enumeration(tree, insertion, everything):
    decoder, source = (
        Decoder(everything, insertion=insertion, beam=10**6, trees=10**6, table_limit=2),
        parse_brackets(tree).projective(),
    )
    decoder.weights["Finished"] = [0, 0]  # outside the search, it cannot choose among one text's derivations
    expected, n_derivations = enumerate_translations(decoder, source)
    decoded = decoder.translate(source, 10**6)
    found = dict(zip(map(" ".join, decoded.translations.text.tokens()), decoded.totals, strict=True))
    assert n_derivations > len(expected) == len(decoded.totals) > 1
    assert found == pytest.approx(expected, abs=1e-5)
    assert decoder.translate(source).totals[0] == pytest.approx(max(expected.values()), abs=1e-5)


def check_lists(cli, config, source, tmp_path, n):
    """Decodes, then has `rescore` compute every feature but the derivation's afresh from the written lists."""
    cli("decode", "-f", config, source, "--n-best-list", tmp_path / "list", n, "-o", tmp_path / "best")
    lines = [line.split(" ||| ") for line in (tmp_path / "list").read_text().splitlines()]

    def values(field):
        parts = re.split(r"(\S+=) ", field)
        return {name: [float(v) for v in row.split()] for name, row in zip(parts[1::2], parts[2::2], strict=True)}

    def derivation_only(field):
        return " ".join(
            f"{name} {' '.join(map(str, values(field)[name]))}" for name in ("Rules0=", "InsertionPosition0=")
        )

    (tmp_path / "bare").write_text("".join(" ||| ".join([*f[:2], derivation_only(f[2]), *f[3:]]) + "\n" for f in lines))
    rescored = [
        line.split(" ||| ") for line in cli("rescore", "-f", config, tmp_path / "bare", "--source", source).splitlines()
    ]
    fresh = {(f[0], f[1]): f for f in rescored}
    assert len(fresh) == len(lines)  # and so the texts are distinct
    for fields in lines:
        again = fresh[fields[0], fields[1]]
        assert values(fields[2]) == {name: pytest.approx(row, abs=2e-3) for name, row in values(again[2]).items()}
        assert float(fields[3]) == pytest.approx(float(again[3]), abs=1e-3)
    return lines


def test_every_listed_value_is_that_of_the_finished_translation(cli, everything, toy, tmp_path):
    lines = check_lists(cli, everything, toy / "test.src.conllu", tmp_path, 20)
    assert len(lines) > 400
    assert [next(group)[1] for _, group in itertools.groupby(lines, lambda f: f[0])] == (
        tmp_path / "best"
    ).read_text().splitlines()


def test_values_hold_on_real_data_too(cli, shared, tmp_path, write):
    stem = shared / "data/ud"
    pairs = read_parallel(
        stem / "zh_pud-ud-test.conllu.gz", stem / "en_pud-ud-test.conllu.gz", stem / "pud.zh-en.align.gz"
    )
    recipe = rdlm.system.training.SystemRecipe(design=TINY.design, epochs=1, run=TINY.run)
    config = rdlm.system.training.train_system(pairs.take(range(600)), None, tmp_path / "system", recipe)
    source = write("source", "\n".join(to_brackets(pairs.source.take(range(970, 1000)))))
    assert len(check_lists(cli, config, source, tmp_path, 50)) > 1000


def test_the_insertion_score_is_the_models_for_the_rule(system):
    """A rule with one floating subtree, once filled, is a finished translation with that one example."""
    source = parse_brackets("[root [V eats] [obj [N nuts]]]").projective()
    decoder = Decoder(system, insertion="all")
    graph = decoder.hypergraph(source)
    trees = translations_of(graph.rules, decoder.table, source).trees
    n_floating = np.array([graph.bundles[edge["bundle"]]["n_floating"] for edge in graph.edges])
    rules = np.flatnonzero((n_floating == 1) & (trees.lengths == 2))
    trees = trees.take(rules)
    slots = trees.words.reshape(-1, 2).argmin(axis=1)
    links = Links(
        trees.offsets,
        np.tile(np.array([0, 1], np.int32), len(rules)),
        np.column_stack([1 - slots, slots]).astype(np.int32).ravel(),
    )
    finished = replace(trees, labels=np.maximum(trees.labels, 1))
    feature = Decoder(system).model.computed["InsertionPosition0"]
    assert set(slots) == {0, 1}
    assert np.array([[edge["log_probability"], 1] for edge in graph.edges])[rules] == pytest.approx(
        feature.score(Translations(finished, np.zeros(len(rules), np.int32), finished, links, source))
    )


def test_the_insertion_settings_search_nested_sets_of_positions(system):
    source = parse_brackets("[root [nsubj [N owls]] [V eat] [obj [N nuts]] [obl [N barn]]]").projective()

    def count(**settings):
        return len(Decoder(system, beam=9999, **settings).hypergraph(source).edges)

    assert (
        count(insertion="glue")
        < count(insertion="best")
        < count(insertion="all")
        == count(insertion="best", positions=99)
    )
    assert count(insertion="all", least_probability=1) == count(insertion="best")


def test_every_sentence_gets_a_translation_in_order_whatever_the_threads(cli, system, write):
    rng = random.Random(3)
    forests = [
        [-1] * 40,
        [-1] + [0] * 60,
        list(range(-1, 150)),
        *(oracles.random_heads(rng, rng.randint(1, 30)) for _ in range(20)),
    ]
    source = write("source", "\n".join(oracles.conll(rng, heads) for heads in forests))
    one, several = (
        cli("decode", "-f", system, source, "--threads", threads, "--beam", 9, "--any-scheme") for threads in (1, 3)
    )
    assert one == several
    assert [sorted(line.split()) for line in one.splitlines()] == [
        sorted(tokens) for tokens in read_trees(source).tokens()
    ]


def test_output_forms_and_empty_lines(cli, system, write):
    source = write("source", "[root [nsubj [det [D the]] [N R&amp;D]] [V eats]]\n\n[root [V paints]]\n")
    text = cli("decode", "-f", system, source).splitlines()
    assert "R&D" in text[0].split() and text[1] == ""
    conllu, brackets = (
        read_trees(write(to, cli("decode", "-f", system, source, "--to", to))) for to in ("conllu", "brackets")
    )
    assert [" ".join(tokens) for tokens in brackets.tokens()] == text
    assert list(to_brackets(conllu)) == list(to_brackets(brackets))
    assert (
        cli("decode", "-f", system, source, "--n-best-list", "-", 1).splitlines()[1].startswith("1 |||  ||| Rules0= 0 ")
    )


def test_only_a_root_is_written_as_root(cli, system, write):
    source = write("source", "[root [nsubj [N owls]] [V eat] [root [nsubj [N owls]] [V eat] [punct [S .]]]]\n")
    scored = cli("decode", "-f", system, source, "--n-best-list", "-", 1)
    assert scored.count("[root ") == 2
    rows = [line.split("\t") for line in cli("decode", "-f", system, source, "--to", "conllu").strip().splitlines()]
    assert [row[6] for row in rows if row[7] == "root"] == ["0"]


def test_the_command_trains_a_system_that_can_be_moved(cli, toy, tmp_path):
    files = [toy / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")]
    cli("train", "--train", *files, "-o", tmp_path / "system", "--epochs", 2, "--threads", 1)
    moved = shutil.move(tmp_path / "system", tmp_path / "moved")
    assert {path.name for path in moved.iterdir()} == {"system.ini", "rules", "ngram", "neural", "rdlm", "insertion"}
    cli("decode", "-f", moved / "system.ini", toy / "test.src.conllu", "-o", tmp_path / "out")
    assert cli.json("evaluate", "--reference", toy / "test.tgt.conllu", tmp_path / "out")[0]["bleu"] > 60
    (moved / "system.ini").unlink()
    assert "not a system's folder" in cli.fails("train", "--train", *files, "-o", moved)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("RDLM path", "WordPenalty\nRDLM path", "only Moses can score WordPenalty0"),
        ("path=rules", "path=rules insertion=some", "unknown insertion setting"),
        ("path=rules", "path=rules least_probability=2", "from 0 to 1"),
        ("path=insertion", "path=insertion rerank=true", "insertion=best needs"),
    ],
)
def test_faults_in_a_system(old, new, message, system):
    (system.parent / "faulty.ini").write_text(system.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        Decoder(system.parent / "faulty.ini")


def test_every_feature_passes_the_conformance_check(cli, everything, toy):
    data = ["--trees", toy / "test.tgt.conllu", "--source", toy / "test.src.conllu", toy / "test.align"]
    report = dict(line.split(": ") for line in cli("features", "--check", everything, *data).splitlines())
    assert {name for name, checked in report.items() if "add up" not in checked} == {
        "InsertionPosition0",
        "Finished",
        "Length0",
    }


@pytest.mark.parametrize(
    "feature, message",
    [
        ("CountsSlots", "sum of its rules"),
        ("SeesItsBatch", "alone and in a batch"),
        ("ForgetsItsState", "step by step"),
        ("Broken", "finite"),
        ("EstimatesOnce", "estimates have shape"),
    ],
)
def test_the_conformance_check_finds_faults(feature, message, cli, toy, write):
    config = write("ini", f"[feature]\ntests.plugins:{feature}\n")
    assert message in cli.fails("features", "--check", config, "--trees", toy / "test.tgt.conllu")


def test_features_are_listed_with_their_options(cli):
    assert all(part in cli("features") for part in ("\nRDLM\n", "[context_up=...]", "[insertion=best]"))

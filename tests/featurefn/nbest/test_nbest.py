import numpy as np
import pytest

from featurefn import InputError
from featurefn.io import files
from featurefn.nbest import stream_nbest
from featurefn.trees import parse_brackets

TREE = "[root [sb [N a]] [V &amp;]]"
LISTS = """\
0 ||| a b ||| LM0= -2 TM0= -1 -1 ||| -4 ||| 0-0
0 ||| a a &amp; ||| LM0= -3 TM0= -1 -1 WT_a= 2 ||| -5 ||| 1-1
1 ||| c ||| LM0= -1 TM0= 0 0 ||| -1 ||| 0-0
1 ||| d ||| LM0= -1 TM0= 0 0 ||| -1 ||| 0-0
"""
WEIGHTS = "[weight]\nLM0= 1\nTM0= 1 1\n"


def test_fields_become_columns(write):
    text = "0|||a &amp;|||d: 1 tm: 2 3e-1 W_x=y= 4 w= 5|||0|||0-1=0 2=1|||0-1 1-0|||" + TREE + "\n\n"
    (lists,) = stream_nbest(write("list", text), {"trees", "links"}, parse_brackets(TREE))
    batch = lists.translations
    assert list(batch.text.tokens()) == list(batch.trees.tokens()) == [["a", "&"]]
    assert (lists.scores.layout, lists.scores.dense.tolist()) == ({"d": 1, "tm": 2, "w": 1}, [[1, 2, 0.3, 5]])
    assert (lists.scores.names[lists.scores.sparse.columns[0]], lists.scores.sparse.values.tolist()) == ("W_x=y", [4])
    assert (batch.links.source.tolist(), batch.links.target.tolist()) == ([0, 1], [1, 0])


@pytest.mark.parametrize(
    "fields",
    [
        f"0-1 1-0 ||| {TREE}",
        f"0-0 1-2 2-1 3-3 ||| {TREE}",
        f"0-0 1-2 2-1 3-3 ||| [Q [SSTART <s>] {TREE} [SEND </s>]]",
        f"1-2 2-1 ||| [Q [SSTART <s>] {TREE} [SEND </s>]]",
    ],
)
def test_chart_links_lose_their_ends(fields, write):
    (lists,) = stream_nbest(
        write("list", f"0 ||| a b ||| A= 1 ||| 1 ||| {fields}"), {"trees", "links"}, parse_brackets(TREE)
    )
    links = lists.translations.links
    assert (links.source.tolist(), links.target.tolist()) == ([0, 1], [1, 0])


def test_batches_hold_whole_sentences(write, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 100)
    sizes = [1, 9, 2, 30, 1, 1, 5]
    path = write("list", "".join(f"{i} ||| a ||| A= 1 ||| 1\n" * size for i, size in enumerate(sizes)))
    batches = list(stream_nbest(path))
    assert len(batches) > 2
    assert np.concatenate([np.diff(lists.offsets) for lists in batches]).tolist() == sizes


@pytest.mark.parametrize(
    "line, message",
    [
        ("0 ||| a b ||| A= 1", ":2: found 3 of the 4 fields"),
        (f"2 ||| a b ||| A= 1 ||| 1 ||| 0-0 ||| {TREE}", ":2: found sentence 2 where 1 is due"),
        ("0 ||| a b ||| A= nan ||| 1", ":2: the score 'nan'"),
        ("0 ||| a b ||| A= 1,5 ||| 1", ":2: the score '1,5'"),
        ("0 ||| a b ||| A= 1 ||| -8,8", ":2: the score '-8,8'"),
        ("0 ||| a b ||| 1 ||| 1", ":2: the score '1' has no name"),
        ("0 ||| a b ||| B= 1 ||| 1", ":2: the dense features differ"),
        ("0 ||| a b ||| A= 1 2 ||| 1", ":2: the dense features differ"),
        ("0 ||| a b ||| A= 1 ||| 1 ||| 0-0", ":2: this candidate has no tree"),
        (f"0 ||| a b ||| A= 1 ||| 1 ||| {TREE}", ":2: this candidate has no links"),
        (f"0 ||| a b ||| A= 1 ||| 1 ||| 2-0 ||| {TREE}", ":2: the link 2-0"),
        (f"0 ||| a b ||| A= 1 ||| 1 ||| 0-0 2-3 ||| {TREE}", ":2: the links imply another source length"),
        ("", ": has 1 sentences, but the source has 2"),
    ],
)
def test_faults_are_named_with_their_line(line, message, write):
    path = write("list", f"0 ||| a b ||| A= 1 ||| 1 ||| 0-0 ||| {TREE}\n{line}\n")
    with pytest.raises(InputError, match=f"list{message}"):
        list(stream_nbest(path, {"trees", "links"}, parse_brackets(f"{TREE}\n{TREE}")))


def test_rescoring_adds_a_plug_in_and_sorts_again(cli, write):
    config = write("ini", "[feature]\nUnknownWordPenalty\nKENLM name=LM0 path=absent\ntests.plugins:Length scale=2\n"
                   f"{WEIGHTS}Length0= 1\nUnknownWordPenalty0= 1\nWT_a= 0.25\n")  # fmt: skip
    assert cli("rescore", "-f", config, write("list", LISTS)).splitlines() == [
        "0 ||| a a &amp; ||| LM0= -3 TM0= -1 -1 WT_a= 2 Length0= 6 ||| 1.5 ||| 1-1",
        "0 ||| a b ||| LM0= -2 TM0= -1 -1 Length0= 4 ||| 0 ||| 0-0",
        "1 ||| c ||| LM0= -1 TM0= 0 0 Length0= 2 ||| 1 ||| 0-0",
        "1 ||| d ||| LM0= -1 TM0= 0 0 Length0= 2 ||| 1 ||| 0-0",
    ]
    assert "kept from the list: LM0 (its model is absent), TM0\ncomputed: Length0" in cli.messages
    assert cli("rescore", "-f", config, write("list", LISTS), "--best") == "a a &amp;\nc\n"


def test_a_feature_written_for_search_reranks_too(cli, write):
    config = write("ini", f"[feature]\nplugins:Repeats\n{WEIGHTS}Repeats0= 5\n")
    assert cli("rescore", "-f", config, write("list", LISTS), "--best") == "a a &amp;\nc\n"


@pytest.mark.parametrize(
    "config, message",
    [
        (f"[feature]\nRDML path=x\n{WEIGHTS}", "ini:2: unknown feature 'RDML'; available: "),
        (f"[feature]\nRDLM pth=x\n{WEIGHTS}", "ini:2: RDLM has no option 'pth'"),
        (f"[feature]\nRDLM path=absent\n{WEIGHTS}", "absent: cannot be read"),
        (f"[feature]\nInsertionPosition\n{WEIGHTS}", "ini:2: InsertionPosition lacks an option; add path="),
        (f"[feature]\ntests.plugins:Length negate=maybe\n{WEIGHTS}", "ini:2: negate=maybe cannot be read"),
        (f"[feature]\ntests.plugins:Broken\n{WEIGHTS}", "ini:2: Broken0 gave scores"),
        (f"[feature]\nplugins:RepeatScorer\n{WEIGHTS}", "ini:2: plugins:RepeatScorer is not a feature"),
        (f"[feature]\nabsent:Length\n{WEIGHTS}", "ini:2: cannot load absent:Length"),
        (f"{WEIGHTS}RDLM0= 1 1\n", "ini:4: no feature is named RDLM0"),
        ("[weigths]\nLM0= 1\n", "ini:1: neither we nor Moses know a section [weigths]; did you mean [weight]?"),
        ("[weight]\nLM0= 1\nTM0= 1\n", "ini:3: TM0 has 2 scores but 1 weights"),
        ("[weight]\nLM0= 1\nTM0 1 1\n", "ini:3: 'TM0' is not followed by ="),
        ("[weight]\nLM0= nan\n", "ini:2: 'nan' are not finite"),
        ("[weight]\nLM0= 1\n", "TM0 has no weight; add `TM0= 0 0`"),
    ],
)
def test_faults_in_a_configuration(config, message, cli, write):
    assert message in cli.fails("rescore", "-f", write("ini", config), write("list", LISTS))


def test_a_late_fault_leaves_no_partial_output(cli, write, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 10)
    assert "list:5: " in cli.fails("rescore", "-f", write("ini", WEIGHTS), write("list", LISTS + "2 ||| cut"))


def test_moses_configuration_reranks_its_own_list(cli, shared, write):
    golden = shared / "golden/nbest"
    best = write("best", cli("rescore", "-f", golden / "moses.ini", golden / "test.nbest.gz", "--best"))
    (row,) = cli.json("evaluate", "--reference", golden / "test.ref.trees.gz", best)
    assert (round(row["bleu"], 2), row["hwcm"]) == (35.16, None)
    assert best.read_text().splitlines() == [
        s for b in stream_nbest(golden / "test.nbest.gz") for s in b.firsts().strings
    ]


def test_scores_are_read_as_python_reads_them(write):
    rng = np.random.default_rng(1)
    texts = [f"{rng.normal() * 10.0 ** rng.integers(-6, 9):.{rng.integers(18)}{form}}" for form in "fg" * 2000]
    texts += ["-0", "5.", ".5", "+1", "007"]
    (lists,) = stream_nbest(write("list", f"0 ||| a ||| A= {' '.join(texts)} ||| 0"))
    assert lists.scores.dense[0].tolist() == list(map(float, texts))


def test_a_plug_in_whose_scores_the_list_holds_need_not_be_installed(cli, write):
    config = write("ini", f"[feature]\nabsent:Model name=LM0\n{WEIGHTS}")
    assert cli("rescore", "-f", config, write("list", LISTS), "--best") == "a b\nc\n"

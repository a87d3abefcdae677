import json
import math

import pytest

from featurefn.nbest import stream_nbest

SOCKEYE = [
    {
        "sentence_id": 1,
        "score": 0.5,
        "translation": 'Ha@@ us, "A&B"',
        "translations": ['Ha@@ us, "A&B"', "a ||| b c", ""],
        "scores": [[0.5], [0.75], [float("inf")]],
    },
    {"sentence_id": 2, "score": float("-inf"), "translation": ""},
]
LISTS = {
    "marian": '0 ||| ▁Ha us , ▁"A&B" ||| 0-0 1-1 ||| WordScores= -1 -1 ||| F0= -2 ||| -0.5\n'
    "0 ||| a ||| b c ||| 0-0 ||| WordScores= -1 ||| F0= -1.5 ||| -0.75\n"
    "1 |||  ||| 0-0 ||| WordScores= 0 ||| F0=-1 ||| -1\n",
    "sockeye": "".join(f"{json.dumps(record)}\n" for record in SOCKEYE),
    "fairseq": "2024-01-01 | INFO | fairseq_cli.generate | loading model\nS-1\tx\nT-1\ty\nH-1\t-1\t\nP-1\t-1\nS-0\tx\n"
    'H-0\t-0.5\tHa@@ us, "A&B"\nP-0\t-1 -1\nH-0\t-0.75\ta ||| b c\nP-0\t-1\nGenerate test with beam=2: BLEU4 = 1\n',
    "jsonl": '{"id": 0, "text": "Haus, \\"A&B\\"", "score": -0.5, "features": {"lm": [1, 2]}}\n\n'
    '{"id": 0, "text": "a ||| b c", "score": -0.75, "features": {"lm": [3, 4]}}\n'
    '{"id": 1, "text": "", "score": -1, "features": {"lm": [0, 0]}}',
}


@pytest.mark.parametrize("format", LISTS)
def test_another_systems_list_keeps_its_order_and_spelling(format, cli, write):
    lists, plain = write("list", LISTS[format]), write("plain", "[feature]\n")
    longer = write("longer", "[feature]\nWordCount\n[weight]\nWordCount0= 0.2\n")
    assert cli("rescore", "-f", plain, lists, "--best") == 'Haus, "A&B"\n\n'
    assert cli("rescore", "-f", longer, lists, "--best") == "a ||| b c\n\n"
    again = write("again", cli("rescore", "-f", longer, lists))
    assert again.read_text().startswith("0 ||| a &#124;&#124;&#124; b c ||| ")
    assert cli("rescore", "-f", longer, again) == again.read_text()
    assert (
        cli.json("evaluate", "--reference", write("ref", 'Haus, "A&B"\n\n'), lists, "--metrics", "chrf")[0]["chrf"]
        == 100
    )


def test_fairseqs_detokenised_lines_are_preferred(cli, write):
    lists = write("list", "H-0\t-1\tit &apos;s .\nD-0\t-1\tIt's.\n")
    assert cli("rescore", "-f", write("ini", ""), lists, "--best") == "It's.\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("H-0\t-1\ta\nH-2\t-1\tb\n", "list: sentence 1 has no candidate"),
        ("H-0\t-1\ta\nH-1\tnan\tb\n", "list:2: the score 'nan'"),
        ('{"id": 0, "text": "a"}\n{"id": 1}\n', "list:2: cannot read this line (it lacks 'text')"),
        ('{"id": 0, "text": "a", "score": 1}\n{"id": 1, "text": "a", "score": NaN}\n', "list:2: a score is not"),
        ('{"id": 0, "text": "a"}\n{"id": 1, "te', "list:2: cannot read"),
        ('{"id": 0, "text": "a", "score": 1}\n{"id": 0, "text": "b"}\n', "list:2: this line and line 1 differ"),
        ('{"id": 0, "text": "a"}\n{"id": 0, "text": "b", "comet": 1}\n', "whether they have comet"),
        ('{"id": 0.5, "text": "a"}\n', "list:1: cannot read this line (the id 0.5"),
        ('{"id": 0, "text": "\\ud83d"}\n', "list:1: cannot read"),
        ("just some text\n", "list:1: found plain text where an n-best list is needed"),
    ],
)
def test_faults_are_named(text, message, cli, write):
    assert message in cli.fails("rescore", "-f", write("ini", ""), write("list", text))


@pytest.mark.parametrize(
    "text, best",
    [
        ("H-0\t-1\tone\rtwo\n", "one two"),
        ("H-0\t-1\t▁5 ▁ <0xC2> <0xA3> .\n", "5 £."),
        ("H-0\t-1\tFollow @@ us@@ ers a▁b\n", "Follow @@ users a▁b"),
        ("0 ||| a ||| b ||| 1999 ||| F0= -1 ||| -1\n", "a ||| b ||| 1999"),
        ("0 ||| won ||| 2-1 ||| F0= -1 ||| -1\n0 ||| lost ||| F0= -2 ||| -2\n", "won ||| 2-1"),
        ("0 ||| a b </s> ||| 0.5,0.5 1e-05,1 ||| F0= -1 ||| -1\n", "a b"),
        ('{"id": 0, "text": "▁a b@@ c &amp; ."}\n', "▁a b@@ c &amp; ."),
    ],
)
def test_text_comes_out_as_its_system_meant_it(text, best, cli, write):
    assert cli("rescore", "-f", write("ini", ""), write("list", text), "--best") == f"{best}\n"


def test_fairseqs_scores_become_natural_logs(write):
    (lists,) = stream_nbest(write("list", "H-0\t-3\ta\n"))
    assert lists.scores.dense[0, 0] == pytest.approx(math.log(1 / 8))


def test_jsons_numbers_are_dense_features_in_any_order(write):
    lines = '{"id": 0, "text": "a", "qe": 1, "ok": true, "features": {"a_b": 2, "c": [3, 4]}}\n'
    lines += '{"id": 0, "text": "b", "features": {"c": [7, 8], "a_b": 6}, "qe": 5}\n'
    (lists,) = stream_nbest(write("list", lines))
    assert lists.scores.layout == {"qe": 1, "a_b": 1, "c": 2, "Score0": 1}
    assert lists.scores.dense.tolist() == [[1, 2, 3, 4, 0], [5, 6, 7, 8, 0]]


def test_batches_of_records_hold_whole_sentences(write, monkeypatch):
    monkeypatch.setattr("featurefn.nbest.records.BATCH", 3)
    ids = [0, 0, 1, 1, 1, 2, 3, 3]
    batches = stream_nbest(write("list", "".join(f'{{"id": {i}, "text": "a"}}\n' for i in ids)))
    assert [lists.translations.sentences.tolist() for lists in batches] == [ids[:5], ids[5:]]

import json

import pytest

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
        ("just some text\n", "list:1: found plain text where an n-best list is needed"),
    ],
)
def test_faults_are_named(text, message, cli, write):
    assert message in cli.fails("rescore", "-f", write("ini", ""), write("list", text))

"""Outputs that are written through, inputs that are read line by line, and what ends a line."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from featurefn import InputError
from featurefn.io.files import TextFile
from featurefn.io.output import check_output, write_lines
from featurefn.trees import stream_trees

FEATUREFN = [sys.executable, "-m", "featurefn"]


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_log_that_stdout_appends_to_loses_nothing(name, write, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    log = write("log", "earlier\n")
    with log.open("a") as out:
        command = [*FEATUREFN, "convert", write("text", "new\n"), "--to", "text", "-o", name]
        subprocess.run(command, stdout=out, cwd=tmp_path, check=True)
        out.write("later\n")
    assert log.read_text() == "earlier\nnew\nlater\n" and (tmp_path / "link").is_symlink()


def test_an_input_is_known_under_any_name(write, tmp_path):
    text = write("text", "kept\n")
    os.link(text, tmp_path / "hard")
    (tmp_path / "soft").symlink_to(text)
    for name in "hard", "soft":
        with pytest.raises(InputError, match="also an input"):
            check_output(tmp_path / name, [text])
    check_output(os.devnull, [os.devnull])
    with text.open() as given:
        done = subprocess.run([*FEATUREFN, "convert", "--to", "text", "-o", text], stdin=given, capture_output=True)
    assert b"also an input" in done.stderr


def test_a_name_that_is_not_text_gives_no_traceback(write):
    text = write(os.fsdecode(b"caf\xe9 \xc3\xbc"), "a b c d\n")
    for locale in {"PYTHONIOENCODING": "ascii:strict"}, {"LC_ALL": "C.UTF-8"}:
        for more in [], ["--json"], ["--report", text.with_name("page.html")]:
            command = [*FEATUREFN, "evaluate", "--reference", text, text, *more]
            done = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True)
            assert b"100" in done.stdout and not done.stderr


@pytest.mark.parametrize(
    "content, lines",
    [
        ("a\rb\nc\n", ["a b", "c"]),
        ("a\rb\r\nc\r\n", ["a b", "c"]),
        ("a\rb\r", ["a", "b"]),
        ("a\u2028b\n", ["a\u2028b"]),
    ],
)
def test_what_ends_a_line(content, lines, write):
    assert [line for _, line in TextFile(write("text", content)).lines()] == lines


def test_returns_with_no_line_end_at_all_are_ambiguous(write):
    with pytest.raises(InputError, match="text:1: this file has carriage returns"):
        TextFile(write("text", "a\rb"))


@pytest.mark.parametrize("tree", ["[root [V {}]]\n", "# a comment\n1\t{}\t_\tV\t_\t_\t0\troot\t_\t_\n\n"])
def test_each_line_is_answered_before_the_next_is_read(tree, tmp_path):
    questions, answers = tmp_path / "questions", tmp_path / "answers"
    os.mkfifo(questions)
    os.mkfifo(answers)

    def lines():
        for trees in stream_trees(questions, by_line=True):
            yield from map(" ".join, trees.tokens())

    with ThreadPoolExecutor(2) as pool:
        done = pool.submit(write_lines, answers, lines(), by_line=True)
        with answers.open() as heard, questions.open("w", buffering=1) as asked:
            for word in "one", "two":
                asked.write(tree.format(word))
                assert pool.submit(heard.readline).result(10) == f"{word}\n"
        done.result()

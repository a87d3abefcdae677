"""Interruptions, full disks, closed pipes, sharing, and input of the wrong kind."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import rdlm
from featurefn import insertion
from featurefn.decoder import Decoder
from featurefn.trees import read_parallel, read_trees, to_brackets

FEATUREFN = [sys.executable, "-m", "featurefn"]


def start(*arguments, **options):
    return subprocess.Popen([*FEATUREFN, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.01)


def training(toy, output):
    return ["lm", "shen", toy / "train.tgt.conllu", "--hidden", 30, "--epochs", 4, "--threads", 1, "-o", output]


def test_training_resumes_after_a_kill_to_the_same_bytes(cli, toy, write, tmp_path):
    cli(*training(toy, tmp_path / "unbroken"))
    model = write("model", "earlier")
    with start(*training(toy, model)) as process:
        wait_for((tmp_path / "model.checkpoints/word-model.checkpoint").exists, process)
        process.kill()
    assert model.read_text() == "earlier"
    cli(*training(toy, model))
    assert "resuming" in cli.messages
    assert model.read_bytes() == (tmp_path / "unbroken").read_bytes()


@pytest.mark.parametrize("threads, number", [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGTERM)])
def test_a_signal_ends_a_long_search_and_keeps_the_old_output(threads, number, system, write, tmp_path):
    """Each sentence would take minutes."""
    source, output = write("source", ("[root " + "[obj [N nuts]] " * 900 + "[V eat]]\n") * 4), write("out", "earlier")
    command = "decode", "-f", system, source, "--beam", 5000, "--threads", threads, "-o", output
    # A shell's background jobs ignore Ctrl-C, and so would their children.
    with start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: any(tmp_path.glob(".partial-*")), process)
        time.sleep(1)
        process.send_signal(number)
        assert process.wait(20) == 128 + number
        assert (
            process.stderr.read().strip() == f"featurefn: {'interrupted' if number == signal.SIGINT else 'terminated'}"
        )
    assert output.read_text() == "earlier" and sorted(tmp_path.iterdir()) == [output, source]


def test_ctrl_c_in_training_leaves_only_its_checkpoint(toy, tmp_path):
    arguments = *training(toy, tmp_path / "model"), "--epochs", 1000
    with start(*arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for((tmp_path / "model.checkpoints/word-model.checkpoint").exists, process)
        assert not psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        *progress, last = filter(None, process.communicate(timeout=20)[1].splitlines())
    assert (process.returncode, last) == (130, "featurefn: interrupted")
    assert all(line.startswith(("no dev set", "word model")) for line in progress)
    assert [path.name for path in tmp_path.rglob("*")] == ["model.checkpoints", "word-model.checkpoint"]


@pytest.mark.parametrize("command", ["convert", "train"])
def test_a_full_disk_leaves_the_old_output(command, toy, write, tmp_path):
    output = write("out", "earlier")
    arguments = ["convert", toy / "train.tgt.conllu", "-o", output] if command == "convert" else training(toy, output)
    with start("-q", *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))) as process:
        (message,) = process.stderr.readlines()
    assert process.returncode == 1 and "make room" in message
    assert output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]


def test_a_closed_pipe_is_quiet(toy):
    with start("convert", toy / "train.tgt.conllu", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_models_pickle_and_threads_share_them(system, toy):
    pairs = read_parallel(*(toy / f"test.{name}" for name in ("src.conllu", "tgt.conllu", "align")))
    uses = [
        (rdlm.load_model(system.parent / name), lambda m, p: m.score(p.target)) for name in ("rdlm", "neural", "ngram")
    ]
    uses.append((insertion.InsertionModel.load(system.parent / "insertion"), insertion.evaluate))
    uses.append((Decoder(system, beam=5), lambda d, p: [[*x.translations.text.tokens()] for x in d.decode(p.source)]))
    parts = list(map(pairs.take, np.arange(16).reshape(8, 2)))
    for model, use in uses:
        copy = pickle.loads(pickle.dumps(model))
        with ThreadPoolExecutor(4) as pool:
            np.testing.assert_equal(list(pool.map(use, [model] * 8, parts)), [use(copy, part) for part in parts])


@pytest.mark.parametrize(
    "column, change, finding",
    [
        (1, lambda word: word + "x", "words, such as"),
        (1, str.upper, "casing"),
        (4, str.lower, "tags"),
        (7, str.upper, "labels"),
    ],
)
def test_input_of_another_kind_is_not_scored_quietly(column, change, finding, cli, system, toy, write):
    def changed(path):
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        lines = ([change(field) if i == column else field for i, field in enumerate(row)] for row in rows)
        return write(path.name, "\n".join(map("\t".join, lines)))

    def commands(source, target):
        lists = (f"{i} ||| w ||| A= 0 ||| 0 ||| {tree}" for i, tree in enumerate(to_brackets(read_trees(target))))
        config = write("ini", f"[feature]\nRDLM path={toy}/toy.rdlm\n[weight]\nA= 1\n")
        yield "rescore", "-f", config, write("list", "\n".join(lists))
        yield "rdlm", "score", toy / "toy.rdlm", target
        yield "perplexity", "-m", toy / "toy.rdlm", target
        yield "insertion", "eval", toy / "toy.insertion", source, target, toy / "test.align"
        yield "decode", "-f", system, source, "--beam", 1

    files = toy / "test.src.conllu", toy / "test.tgt.conllu"
    for given, warned in (files, False), (map(changed, files), True):
        for command in commands(*given):
            if warned and column > 1 and command[0] != "rdlm":
                assert f"{finding}, such as" in cli.fails(*command) and "--any-scheme" in cli.messages
                command = *command, "--any-scheme"
            cli(*command)
            assert (finding in cli.messages and "warning" in cli.messages) == warned, command


def test_a_model_that_a_configuration_names_is_no_output_and_nan_is_no_option(cli, system, toy):
    source, reference = toy / "dev.src.conllu", ["--reference", toy / "dev.tgt.conllu"]
    for command in (
        ["decode", source],
        ["rescore", toy / "dev.nbest"],
        ["tune", "--nbest", toy / "dev.nbest", *reference],
    ):
        assert "also an input" in cli.fails(*command, "-f", system, "-o", system.parent / "rdlm")
    assert "not a finite number" in cli.fails(*command, "-f", system, "--cap", "nan")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_decoders_children_and_leaves_no_file(number, write, tmp_path):
    (tmp_path / "temporary").mkdir()
    files = "-f", write("ini", ""), "--reference", write("ref", "a\n"), "-o", tmp_path / "out"
    command = "tune", *files, "--command", "sleep 600 & trap '' TERM; sleep 600; : {config}"
    options = {"env": os.environ | {"TMPDIR": str(tmp_path / "temporary")}}
    with start(*command, **options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: len(psutil.Process(process.pid).children(recursive=True)) == 3, process)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait(20) == 128 + number and len(process.stderr.read().split()) == 2
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 1)[1])
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["ini", "ref", "temporary"]

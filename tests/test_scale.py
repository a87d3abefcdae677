"""Shards, torchrun and Dask, with real local processes."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from distributed import LocalCluster

import rdlm
from featurefn.rules import counting
from featurefn.rules.extraction import extract_rules
from featurefn.runtime.cluster import dask_map
from featurefn.training import sharding
from featurefn.trees import read_parallel, read_trees
from tests.conftest import TINY


def dev_perplexity(model, toy):
    trees = read_trees(toy / "dev.tgt.conllu")
    return np.exp(-model.score(trees).sum() / len(trees.words))


def test_training_from_many_shards_is_as_good_as_from_one(toy, monkeypatch):
    monkeypatch.setattr(sharding, "WORDS", 500)
    trees = read_trees(toy / "train.tgt.conllu")
    parts = list(sharding.random_parts(trees, 1))
    assert len(parts) > 5 and sorted(t for part in parts for t in part.tokens()) == sorted(trees.tokens())
    model = rdlm.train(trees, read_trees(toy / "dev.tgt.conllu"), recipe=TINY)
    assert dev_perplexity(model, toy) == pytest.approx(dev_perplexity(rdlm.RDLM.load(toy / "toy.rdlm"), toy), rel=0.15)


WORKER = """
import os, signal, sys
from featurefn.runtime import torchrun
from featurefn.__main__ import main
from featurefn.training import distributed, loop, predictor

predictor.DENSE_PIECES = 0  # so that sparse gradients are exchanged too
epoch = loop._epoch

def checked_epoch(task, state, *rest):
    if torchrun.rank() == 1 and len(state.losses) == 1 and os.environ["KILL"]:
        os.kill(os.getpid(), signal.SIGKILL)
    epoch(task, state, *rest)
    assert len(set(distributed.gathered(sum(p.sum().item() for p in task.parameters())))) == 1

loop._epoch = checked_epoch
sys.exit(main())
"""


def test_torchrun_trains_in_step_and_resumes_after_a_process_is_killed(cli, toy, write, tmp_path):
    train = ["lm", "dlm", toy / "train.tgt.conllu", "--dev", toy / "dev.tgt.conllu", "--hidden", 40, "--epochs", 2]
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2]
    command += ["--local-addr", "127.0.0.1", write("worker.py", WORKER), *train, "-o", tmp_path / "team"]
    killed, resumed = (
        subprocess.run(list(map(str, command)), env=os.environ | {"KILL": kill}, capture_output=True, text=True)
        for kill in ("yes", "")
    )
    assert killed.returncode and "SIGKILL" in killed.stderr
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stderr.count("resuming") == resumed.stderr.count("epoch 2/2") == 1
    cli(*train, "-o", tmp_path / "alone", "--threads", 1)
    team, alone = (dev_perplexity(rdlm.DLM.load(tmp_path / name), toy) for name in ("team", "alone"))
    assert team == pytest.approx(alone, rel=0.15)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1") as cluster:
        yield cluster


def test_rules_depend_on_neither_chunks_nor_buckets_nor_workers(cluster, toy, monkeypatch, tmp_path):
    pairs = read_parallel(*(toy / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")))
    extract_rules(pairs, tmp_path / "whole", threads=1)
    monkeypatch.setattr(counting, "CHUNK", 400)
    monkeypatch.setattr(counting, "BUCKET", 500)
    with dask_map(cluster.scheduler_address) as mapper:
        extract_rules(pairs, tmp_path / "parts", mapper=mapper, threads=3)
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()


def test_scoring_on_workers_that_the_command_starts(cli, toy, monkeypatch):
    monkeypatch.setattr("rdlm.scoring._TASK", 70)
    command = "rdlm", "score", toy / "toy.rdlm", toy / "train.tgt.conllu", "--unnormalized"
    assert cli(*command, "--dask", 2) == cli(*command)


def test_scores_depend_on_neither_batches_nor_threads(cli, toy, monkeypatch):
    command = "rdlm", "score", toy / "toy.rdlm", toy / "train.tgt.conllu", "--unnormalized"
    whole = cli(*command, "--threads", 1)
    for name, size in ("featurefn.io.files.BLOCK_SIZE", 4000), ("rdlm.scoring._BATCH", 500), ("rdlm.neural._BATCH", 90):
        monkeypatch.setattr(name, size)
    assert cli(*command, "--threads", 3) == whole


def test_decoding_survives_a_killed_worker(cluster, cli, system, toy, monkeypatch):
    monkeypatch.setattr("featurefn.decoder.files._TASK", 3)
    command, killed = ["decode", "-f", system, toy / "test.src.conllu", "--beam", 9, "--n-best-list", "-", 5], []

    def kill_a_busy_worker():
        while not (busy := [w.pid for w in list(cluster.scheduler.workers.values()) if w.processing]):
            time.sleep(0.005)
        os.kill(busy[0], signal.SIGKILL)
        killed.append(busy[0])

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    assert cli(*command, "--dask", cluster.scheduler_address) == cli(*command)
    assert killed

import logging
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from featurefn import InputError
from featurefn.io.shards import Shards
from featurefn.runtime.resuming import resumable
from featurefn.training import loop, predictor
from featurefn.training.design import Design, Pieces, TrainingData
from featurefn.training.optimiser import Adam
from featurefn.training.predictor import PredictorTask, RivalMass, inclusion_probabilities, train_predictor
from featurefn.training.schedule import Run, Schedule

DESIGN = Design(embedding=24, hidden=64, rank=32, input_dropout=0.05, dropout=0.05)
SCHEDULE = Schedule(epochs=6, batch_size=256, learning_rate=0.01, weight_decay=0.01)
RUN = Run(threads=1)
SIZE = 30


def task_data(seed=1, size=2000):
    """The first slot's successor is the target half of the time; otherwise any output is."""
    rng = np.random.default_rng(seed)
    events = rng.integers(0, SIZE, (1000 + size, 3), np.int32)
    events[::2, 2] = (events[::2, 0] + 1) % SIZE
    ids = np.arange(SIZE + 1, dtype=np.int32)
    shards = Shards()
    for part in np.array_split(events[:size], 3):
        shards.append(part)
    return TrainingData(shards, events[size:], 1000, Pieces(ids, ids[:-1]), ids[:-1])


@pytest.fixture(params=["exact", "sampled and sparse"])
def regime(request, monkeypatch):
    if request.param != "exact":
        monkeypatch.setattr(predictor, "SAMPLES", 20)
        monkeypatch.setattr(predictor, "DENSE_PIECES", 0)


def test_training_nears_the_true_distribution_and_self_normalises(regime):
    data = task_data(size=30_000)
    network = train_predictor("toy", data, DESIGN, SCHEDULE, RUN)
    entropy = -np.log(0.5 / SIZE + 0.5 * (data.dev_events[:, 2] == (data.dev_events[:, 0] + 1) % SIZE)).mean()
    assert -network.score(data.dev_events).mean() == pytest.approx(entropy, abs=0.1)
    assert np.abs(network.log_normalizers(data.dev_events[:, :-1])).mean() < 0.1


def test_the_loss_in_torch_is_the_kernels_cross_entropy(monkeypatch):
    monkeypatch.setattr(predictor, "product_type", lambda device: torch.float32)
    data = task_data()
    task = PredictorTask("toy", data, replace(DESIGN, input_dropout=0, dropout=0, self_normalization=0))
    task.pieces.data *= 20
    expected = -task.export().score(data.events[0][:50]).mean()
    assert task.loss(torch.arange(50)).item() == pytest.approx(expected, abs=1e-5)


def test_rival_mass_has_autograds_gradients():
    torch.manual_seed(1)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((3, 4), (5, 4), (5,))]
    hidden, rows, bias = inputs
    own, scale = torch.tensor([2, -1, 0]), torch.randn(3)
    expected = (hidden @ rows.T + bias).masked_fill(torch.arange(5) == own[:, None], -torch.inf).logsumexp(1)
    found = RivalMass.apply(*inputs, own, torch.float32)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found @ scale, inputs), torch.autograd.grad(expected @ scale, inputs)
    )


def test_inclusion_probabilities_sum_to_the_sample_size():
    chances = inclusion_probabilities(1e6 / np.arange(1, 5000), 300)
    assert chances.sum() == pytest.approx(300)
    assert chances[0] == 1 > chances[-1] > 0


def test_dropout_keeps_the_mean():
    torch.manual_seed(1)
    dropped = loop.dropout(torch.ones(333, 301), 0.25)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_the_best_epoch_is_kept_and_training_stops_without_gain(monkeypatch):
    losses, seen = iter([3.0, 1.0, 2.0, 2.0, 0.0]), []
    task = PredictorTask("toy", task_data(), DESIGN)
    monkeypatch.setattr(task, "evaluate", lambda: seen.append(task.bias.tolist()) or (next(losses), ""))
    with loop.torch_session(RUN):
        assert loop.fit(task, replace(SCHEDULE, epochs=9, patience=2), RUN) == 2
    assert len(seen) == 4
    assert task.bias.tolist() == seen[1] != seen[3]


def test_an_interrupted_run_resumes_to_the_same_network(regime, tmp_path, monkeypatch, caplog):
    data, schedule, epoch = task_data(), replace(SCHEDULE, epochs=3), loop._epoch
    unbroken = train_predictor("toy", data, DESIGN, schedule, RUN)

    def interrupt(task, state, *rest):
        epoch(task, state, *rest)
        if len(state.losses) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), resumable(tmp_path / "model") as folder:
        run = replace(RUN, checkpoints=folder)
        patch.setattr(loop, "_epoch", interrupt)
        train_predictor("toy", data, DESIGN, schedule, run)
    with caplog.at_level(logging.INFO), resumable(tmp_path / "model") as folder:
        run = replace(RUN, checkpoints=folder)
        np.testing.assert_equal(train_predictor("toy", data, DESIGN, schedule, run).arrays, unbroken.arrays)
        assert "after epoch 2" in caplog.text
        train_predictor("toy", task_data(2), DESIGN, schedule, run)
        assert "starting afresh" in caplog.text
    assert not list(tmp_path.iterdir())


def test_an_unusable_device_is_named():
    with pytest.raises(InputError, match="cannot use the device 'abacus'"):
        train_predictor("toy", task_data(), DESIGN, SCHEDULE, Run(device="abacus"))


def test_adam_takes_the_steps_of_torchs_optimisers_and_reads_their_state(regime):
    """Version 0.2.0 trained with those, and its checkpoints hold their state."""
    ours = PredictorTask("toy", task_data(), DESIGN)
    theirs = PredictorTask("toy", task_data(), DESIGN)
    sparse = theirs.sparse_parameters()
    dense = list(theirs.parameters())[len(sparse) :]
    groups = [
        {"params": [parameter for parameter in dense if parameter.ndim > 1], "weight_decay": 0.1},
        {"params": [parameter for parameter in dense if parameter.ndim == 1], "weight_decay": 0.0},
    ]
    optimisers = [torch.optim.AdamW(groups, 0.01, (0.9, 0.99), fused=True)]
    if sparse:
        optimisers.append(torch.optim.SparseAdam(sparse, 0.01, (0.9, 0.99)))

    def train(task, step):
        torch.manual_seed(1)
        for start in range(0, 300, 50):
            task.loss(torch.arange(start, start + 50)).backward()
            step()

    def their_step():
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()

    train(theirs, their_step)
    ours.load_state_dict(theirs.state_dict())
    adam = Adam(ours, ours.sparse_parameters(), 0.1)
    adam.load_state_dict(
        {
            f"optimiser{number}.{index}.{name}": torch.as_tensor(value)
            for number, optimiser in enumerate(optimisers)
            for index, state in optimiser.state_dict()["state"].items()
            for name, value in state.items()
        }
    )
    train(theirs, their_step)
    train(ours, lambda: adam.step(0.01))
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)


def test_training_from_python_leaves_the_process_as_it_was(toy):
    program = f"""
import logging, os, sys
before = dict(os.environ)
import rdlm
from featurefn import insertion, trees
pairs = trees.read_parallel(*(f"{toy}/dev.{{name}}" for name in ("src.conllu", "tgt.conllu", "align")))
assert "torch" not in sys.modules and os.environ == before
logging.getLogger().setLevel(logging.INFO)
insertion.train(pairs, epochs=1)
rdlm.train(pairs.target, recipe=rdlm.Recipe(epochs=1))
assert os.environ == before
assert not sys.modules.keys() & {{"torch._dynamo", "triton", "multiprocessing.synchronize"}}
"""
    environment = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="torch uses GNU's OpenMP on Linux")
@pytest.mark.parametrize("module", ["featurefn.training.predictor", "featurefn.insertion.training"])
def test_torchs_idle_threads_spin_briefly(module):
    environment = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    environment["OMP_DISPLAY_ENV"] = "VERBOSE"
    result = subprocess.run([sys.executable, "-c", f"import {module}"], capture_output=True, text=True, env=environment)
    assert "GOMP_SPINCOUNT = '10000'" in result.stderr

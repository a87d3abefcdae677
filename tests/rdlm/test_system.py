"""Training into a folder that holds a system."""

import shutil

import pytest

from featurefn.trees import read_parallel
from rdlm.system import SystemRecipe, train_system, training
from tests.conftest import TINY

NAMES = "src.conllu", "tgt.conllu", "align"


@pytest.fixture
def folder(system, tmp_path):
    folder = tmp_path / "system"
    folder.mkdir()
    for name in "system.ini", *training.MODELS:
        shutil.copy(system.parent / name, folder)
    return folder


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def retrain(toy, folder):
    pairs = read_parallel(*(toy / f"dev.{name}" for name in NAMES))
    train_system(pairs, None, folder, SystemRecipe(design=TINY.design, epochs=1, run=TINY.run))


def test_the_users_configurations_outlive_the_old_models(folder, toy, caplog):
    for name in "system.ini", "tuned.ini", "tuned.old.ini":
        (folder / name).write_text(f"# my {name}\n{training.CONFIG}")
    before = content(folder)
    caplog.set_level("INFO")
    retrain(toy, folder)
    after = content(folder)
    assert after.keys() == {"system.ini", "tuned.old.ini", "tuned.old2.ini", *training.MODELS}
    assert all(after[name] == before[name] for name in ("system.ini", "tuned.old.ini"))
    assert after["tuned.old2.ini"] == before["tuned.ini"] and "is now tuned.old2.ini" in caplog.text
    assert all(after[name] != before[name] for name in training.MODELS)


def test_an_interrupted_run_leaves_the_tuned_system_whole(folder, toy, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    (folder / "tuned.ini").write_text(training.CONFIG)
    before = content(folder)
    monkeypatch.setattr(training, "train_neural", interrupt)
    with pytest.raises(KeyboardInterrupt):
        retrain(toy, folder)
    assert content(folder) == before


def test_no_input_is_replaced(cli, folder, toy):
    links = shutil.copy(toy / "dev.align", folder / "rules")
    before = content(folder)
    message = cli.fails("train", "--train", toy / "dev.src.conllu", toy / "dev.tgt.conllu", links, "-o", folder)
    assert "rules: is not a model file, and training would replace it" in message
    assert content(folder) == before

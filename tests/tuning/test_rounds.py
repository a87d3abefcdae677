import shutil
import sys
from pathlib import Path

import plugins
import pytest

from featurefn.__main__ import main
from featurefn.features.config import read_config
from tuning import tune_decoder, tune_external


@pytest.fixture
def handicapped(system):
    """A system that prefers long and unlikely translations, with a sparse plug-in."""
    text = system.read_text().replace("\nLM0= ", "\nLM0= -").replace("NeuralLM0= ", "NeuralLM0= -")
    (system.parent / "handicapped.ini").write_text(f"{text}[feature]\nplugins:Words\n")
    return system.parent / "handicapped.ini"


def test_the_weights_that_decoded_best_are_written(cli, handicapped, toy, tmp_path):
    source, reference, tuned = toy / "dev.src.conllu", toy / "dev.tgt.conllu", tmp_path / "tuned.ini"
    cli(
        "tune",
        "-f",
        handicapped,
        "--decode",
        "--source",
        source,
        "--reference",
        reference,
        "-o",
        tuned,
        "--rounds",
        4,
        "--beam",
        20,
    )
    scores = [float(line.split()[4].rstrip(";")) for line in cli.messages.splitlines() if line.startswith("round")]
    cli("decode", "-f", tuned, source, "--beam", 20, "-o", tmp_path / "out")
    assert cli.json("evaluate", "--reference", reference, tmp_path / "out")[0]["bleu"] == pytest.approx(
        max(scores), abs=0.01
    )
    assert len(scores) == 4 and max(scores) > scores[0] + 20
    assert any(name.startswith("Words0_") for name in read_config(tuned).weights)


@pytest.mark.parametrize("external", [False, True])
def test_an_interrupted_run_resumes_to_the_same_weights(external, handicapped, toy, tmp_path):
    source, seen = toy / "dev.src.conllu", []

    def decode(round):
        main(["decode", "-f", str(round.config), str(source), "--beam", "10", "--n-best-list", str(round.nbest), "100"])

    def run(callback=None):
        files, options = (
            (toy / "dev.tgt.conllu", tmp_path / "tuned.ini"),
            {"metric": "bleu+hwcm", "rounds": 3, "callback": callback},
        )
        if external:
            return tune_external(handicapped, decode, *files, **options)
        return tune_decoder(handicapped, source, *files, search={"beam": 10}, **options)

    def interrupt(history):
        seen.append(len(history.scores))
        if len(seen) == 2:
            raise KeyboardInterrupt

    unbroken = run()
    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    assert run(interrupt).weights == unbroken.weights
    assert seen == [1, 2, 3]
    assert [path.name for path in tmp_path.iterdir()] == ["tuned.ini"]
    assert len(run(lambda history: True).scores) == 1


def test_our_decoder_as_an_external_command(cli, handicapped, toy, tmp_path):
    source, reference = toy / "dev.src.conllu", toy / "dev.tgt.conllu"
    command = f"{sys.executable} -m featurefn decode -f {{config}} --beam 20 --n-best-list - 100 < {source}"
    arguments = ["tune", "-f", handicapped, "--reference", reference, "-o", tmp_path / "tuned.ini", "--rounds", 3]
    cli(*arguments, "--command", f"PYTHONPATH={Path(plugins.__file__).parent} {command}")
    scores = [float(line.split()[4].rstrip(";")) for line in cli.messages.splitlines() if line.startswith("round")]
    cli("decode", "-f", tmp_path / "tuned.ini", source, "--beam", 20, "-o", tmp_path / "out")
    assert cli.json("evaluate", "--reference", reference, tmp_path / "out")[0]["bleu"] == pytest.approx(
        max(scores), abs=0.01
    )
    assert max(scores) > scores[0] + 20
    assert "status 3, saying 'no table'" in cli.fails(*arguments, "--command", "echo no table >&2; exit 3 # {config}")
    assert "wrote no n-best list" in cli.fails(*arguments, "--command", "true {config} {nbest}")


def test_moses_sees_only_its_own_features_and_ours_are_tuned_too(toy, write, tmp_path):
    added = f"[feature]\nRDLM path={toy}/toy.rdlm\nplugins:Words\n[weight]\nRDLM0= 0 0\n"
    config, seen = write("in/moses.ini", (toy / "moses.ini").read_text() + added), []

    def moses(round):
        seen.append(round.moses_config.read_text())
        shutil.copy(toy / "dev.nbest", round.nbest)

    history = tune_external(config, moses, toy / "dev.tgt.conllu", tmp_path / "tuned.ini", rounds=2)
    assert history.scores[1] > history.scores[0] and any(history.best["RDLM0"])
    assert seen[0] != seen[1]
    assert "path=bigram.arpa" in seen[1] and "RDLM" not in seen[1] and "Words" not in seen[1]


def test_one_of_the_two_modes_is_needed(cli, system, toy):
    assert "either --nbest, or --decode" in cli.fails("tune", "-f", system, "--reference", toy / "dev.tgt.conllu")


def write_list(round, features):
    lines = (f"0 ||| {text} ||| {own} ||| 0\n" for text, own in zip(["a b c x", "a b c d"], features, strict=True))
    round.nbest.write_text("".join(lines))


def test_a_decoders_features_may_change_between_rounds(write, tmp_path):
    lists = [["A= 1 B= 0", "A= 0 B= 1"], ["B= 0 A= 1 W_x= 1", "B= 1 A= 0"], ["A= 1 B= 0 C= 2", "A= 0 B= 1 C= 1"]]
    config, pools = write("ini", "[weight]\nA= 1\nB= 0\nGone= 0\n"), []
    files = write("ref", "a b c d\n"), tmp_path / "out"
    tune_external(
        config,
        lambda round: write_list(round, lists[round.number - 1]),
        *files,
        rounds=3,
        callback=lambda history: pools.append(history.pool.dense.tolist()),
    )
    assert pools[1:] == [[[0, 1], [1, 0], [0, 1]], [[1, 0, 2], [0, 1, 1]]]


def test_a_command_works_in_folders_with_spaces(cli, system, toy, tmp_path, monkeypatch):
    folder = shutil.copytree(system.parent, tmp_path / "my system")
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    command = (
        f'{sys.executable} -m featurefn decode -f "{{config}}" {toy}/dev.src.conllu --beam 2 --n-best-list {{nbest}} 2'
    )
    arguments = "--reference", toy / "dev.tgt.conllu", "--rounds", 1, "--command", command
    cli("tune", "-f", folder / "system.ini", *arguments, "-o", folder / "tuned.ini")
    assert read_config(folder / "tuned.ini").features["RDLM0"].options == {"path": "rdlm"}


@pytest.mark.parametrize("changed", [None, "log", "input", "model", "weights", "source"])
def test_a_run_resumes_only_with_the_same_inputs_and_models(changed, write, tmp_path):
    names = {
        "input": "0 ||| a b ||| A= 1 ||| 1\n",
        "weights": "W_a 1\n",
        "source": "[r [N a]]\n",
        "model": "1" * 3_000_000,
    }
    paths = {name: write(name, text) for name, text in names.items()} | {"log": write("log", "1")}
    config = write("ini", "[feature]\nPhraseDictionaryMemory name=A path=model\n[weight-file]\nweights\n")
    command, seen = f"cat {paths['input']}; echo {{config}} >> {paths['log']}", []

    def interrupt(history):
        raise KeyboardInterrupt

    def run(callback):
        files = write("ref", "a b\n"), tmp_path / "out"
        tune_external(config, command, *files, source=paths["source"], rounds=1, callback=callback)

    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    if changed:
        text = paths[changed].read_text()
        paths[changed].write_text(
            text.replace("1" * 1_500_000, "1" * 1_499_999 + "2", 1)
            if changed == "model"
            else text.replace("1", "2").replace("N", "V")
        )
    run(seen.append)
    assert bool(seen) == (changed not in (None, "log"))

import pytest

from featurefn.config import read_config
from tuning import rounds, tune_decoder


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


def test_an_interrupted_run_resumes_to_the_same_weights(handicapped, toy, tmp_path, monkeypatch):
    def run():
        files = handicapped, toy / "dev.src.conllu", toy / "dev.tgt.conllu", tmp_path / "tuned.ini"
        return tune_decoder(*files, metric="bleu+hwcm", rounds=3, search={"beam": 10})

    unbroken, decode, calls = run(), rounds.decode_candidates, []

    def interrupt(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return decode(*arguments)

    monkeypatch.setattr(rounds, "decode_candidates", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert run().weights == unbroken.weights
    assert len(calls) == 4
    assert [path.name for path in tmp_path.iterdir()] == ["tuned.ini"]


def test_one_of_the_two_modes_is_needed(cli, system, toy):
    assert "either --nbest, or --decode" in cli.fails("tune", "-f", system, "--reference", toy / "dev.tgt.conllu")

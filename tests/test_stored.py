"""Files saved in each format version open with unchanged scores. Never remake a folder of tests/stored: add one.

The models come from the synthetic treebank. They are xz-compressed, after thinning the insertion networks' weights.
"""

import json
import shutil
from pathlib import Path

import pytest

import rdlm
import tuning
from featurefn import insertion
from featurefn.decoder import Decoder
from featurefn.io.modelfile import VERSION
from featurefn.trees import read_parallel

STORED = Path(__file__).parent / "stored"


def scores(folder):
    pairs = read_parallel(folder / "src.trees", folder / "tgt.trees", folder / "links")
    found = {
        name: rdlm.load_model(folder / name).score(pairs.target, spread=True).ravel().tolist()
        for name in ("rdlm", "dlm", "shen", "neural", "ngram")
    }
    for name in "insertion", "paper":
        found[name] = insertion.evaluate(insertion.InsertionModel.load(folder / name), pairs)["loss"]
    return found | {"system": [float(d.totals[0]) for d in Decoder(folder / "system.ini").decode(pairs.source)]}


def tune(folder, callback=None):
    files = (folder / name for name in ("system.ini", "src.trees", "tgt.trees", "tuned.ini"))
    return tuning.tune_decoder(*files, rounds=2, search={"beam": 4}, callback=callback)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_models_systems_and_runs(version, tmp_path):
    folder = shutil.copytree(STORED / str(version), tmp_path / "moved", copy_function=shutil.copyfile)
    expected, rounds = json.loads((folder / "expected.json").read_text()), []
    first_round = expected.pop("first round")
    assert scores(folder) == {name: pytest.approx(values, abs=1e-3) for name, values in expected.items()}
    history = tune(folder, lambda history: rounds.append(len(history.scores)))
    assert rounds == [2] and [history.scores[0], history.weights[1]] == first_round

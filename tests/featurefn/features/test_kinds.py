import lzma
from pathlib import Path

import pytest

import rdlm
from featurefn import InputError
from featurefn.features.config import read_config
from featurefn.features.kinds import kind_of, model_kinds
from featurefn.features.registry import load_feature
from featurefn.lm import LanguageModel
from featurefn.lm.arpa import write_arpa

STORED = Path(__file__).parents[2] / "stored/1"


@pytest.mark.parametrize("name", model_kinds())
def test_each_kind_loads_and_has_a_feature(name, write):
    kind = kind_of(STORED / name)
    model = kind.load(STORED / name)
    assert model.kind == name
    assert isinstance(model, LanguageModel) == kind.is_language_model
    (line,) = read_config(write("ini", f"[feature]\n{kind.feature} path={STORED / name}\n")).features.values()
    assert load_feature(line).names


def test_other_programs_files_have_kinds_too(tmp_path):
    write_arpa(rdlm.load_model(STORED / "ngram"), tmp_path / "arpa")
    rdlm.export_neural(rdlm.load_model(STORED / "neural"), tmp_path / "nplm")
    assert [kind_of(tmp_path / name).feature for name in ("arpa", "nplm")] == ["KENLM", "NeuralLM"]


def test_a_file_of_another_kind_is_refused(write):
    with pytest.raises(InputError, match="rules: this model's kind is rules; give one of kind dlm or neural or"):
        rdlm.load_model(STORED / "rules")
    with pytest.raises(InputError, match="cut: this model is damaged or cut short"):
        kind_of(write("cut", lzma.decompress((STORED / "rdlm").read_bytes())[:50]))
    with pytest.raises(InputError, match="text: this is not a featurefn model"):
        kind_of(write("text", "words\n"), {"rules": model_kinds()["rules"]})

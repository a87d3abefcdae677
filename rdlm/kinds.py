"""This package's kinds of model."""

from featurefn.features.kinds import ModelKind

RDLM = ModelKind("rdlm.model:RDLM.load", "RDLM", is_language_model=True)
DLM = ModelKind("rdlm.baselines.dependency:DLM.load", "DLM", is_language_model=True)
SHEN = ModelKind("rdlm.baselines.dependency:ShenLM.load", "ShenLM", is_language_model=True)
NEURAL = ModelKind("rdlm.baselines.ngram:NeuralLM.load", "NeuralLM", is_language_model=True, foreign_sign=b"\\config")

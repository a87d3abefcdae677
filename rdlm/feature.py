"""The neural language models as features."""

from dataclasses import dataclass, replace
from pathlib import Path

from featurefn.features import Scorer, Translations
from featurefn.lm import WordScores
from featurefn.lm.feature import LanguageModelFeature
from featurefn.trees import Sentences
from rdlm.baselines.dependency import DLM, ShenLM
from rdlm.baselines.ngram import NeuralLM
from rdlm.events import Context
from rdlm.model import RDLM
from rdlm.moses.conversion import import_moses


@dataclass(eq=False)
class RDLMFeature(LanguageModelFeature):
    """The word score and the label score of a translation's tree. The fields are the options of its line."""

    path: Path | None = None  # of our model file
    path_head_lm: Path | None = None  # Moses's two files, in its place
    path_label_lm: Path | None = None
    context_left: int | None = None  # that Moses's files were trained with
    context_right: int | None = None
    context_up: int | None = None
    backoff: bool | None = None  # from an unknown word to its tag; by default, as the model says
    normalize_head_lm: bool = False
    normalize_label_lm: bool = False
    premultiply: bool = True  # this, `cache_size`, `binarized` and `glue_symbol` steer Moses, and change no score
    cache_size: int = 0
    rerank: bool = False  # a decoder applies it to finished translations only
    binarized: str = ""
    glue_symbol: str = "Q"
    factor: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.glue_symbol.strip("Q"):
            raise ValueError("glue is always Q, QQ and so on; remove glue_symbol=")
        model = self._load()
        self.rdlm = model if self.backoff is None else replace(model, backoff=self.backoff)
        super().__init__(self.rdlm, False, self.threads, factor=self.factor, rerank=self.rerank)
        self.names = ("word", "label")
        self.exact = (self.normalize_head_lm, self.normalize_label_lm)

    def _load(self) -> RDLM:
        sizes = {"left": self.context_left, "right": self.context_right, "up": self.context_up}
        given = {name: size for name, size in sizes.items() if size is not None}
        if self.path_head_lm and self.path_label_lm and not self.path:
            return import_moses(self.path_head_lm, self.path_label_lm, Context(**given))
        if not self.path or self.path_head_lm or self.path_label_lm:
            raise ValueError("RDLM needs one model; give path=, or both path_head_lm= and path_label_lm=")
        model = RDLM.load(self.path)
        if replace(model.context, **given) != model.context:
            raise ValueError(f"{self.path} was trained with {model.context}; remove the context options")
        return model

    def for_sentence(self, rules: Translations) -> Scorer:
        return self.rdlm.scorer(rules, self.exact)

    def word_scores(self, text: Sentences) -> WordScores:
        return self.rdlm.word_scores(text, normalized=self.exact, spread=True, threads=self.threads)


class DLMFeature(LanguageModelFeature):
    """The DLM score of a translation's tree; without the softmax unless `normalize` is set."""

    def __init__(self, path: Path, normalize: bool = False, rerank: bool = False, threads: int | None = None) -> None:
        super().__init__(DLM.load(path), normalize, threads, rerank=rerank)


class ShenFeature(LanguageModelFeature):
    """Shen et al.'s score of a translation's tree; without the softmax unless `normalize` is set."""

    def __init__(self, path: Path, normalize: bool = False, rerank: bool = False, threads: int | None = None) -> None:
        super().__init__(ShenLM.load(path), normalize, threads, rerank=rerank)


class NeuralLMFeature(LanguageModelFeature):
    """Moses's NeuralLM: the score of the words and </s>; without the softmax unless `normalize` is set."""

    def __init__(
        self,
        path: Path,
        order: int | None = None,
        normalize: bool = False,
        rerank: bool = False,
        oov_feature: bool = False,
        factor: int = 0,
        threads: int | None = None,
    ) -> None:
        model = NeuralLM.load(path)
        if order not in (None, model.order):
            raise ValueError(f"{path} has order {model.order}; remove order={order}")
        super().__init__(model, normalize, threads, oov_feature, factor, rerank)

"""The neural language models as features."""

from dataclasses import replace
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


class RDLMFeature(LanguageModelFeature):
    """The word score and the label score of a translation's tree.

    Takes `path` to our model, or Moses's own options. Those that only steer Moses's search or caches
    (`premultiply`, `cache_size`, `binarized`, `glue_symbol`) change no score here. With `rerank`, a decoder
    applies it to finished translations only.
    """

    def __init__(
        self,
        path: Path | None = None,
        path_head_lm: Path | None = None,
        path_label_lm: Path | None = None,
        context_left: int | None = None,
        context_right: int | None = None,
        context_up: int | None = None,
        backoff: bool | None = None,
        normalize_head_lm: bool = False,
        normalize_label_lm: bool = False,
        premultiply: bool = True,
        cache_size: int = 0,
        rerank: bool = False,
        binarized: str = "",
        glue_symbol: str = "Q",
        factor: int = 0,
        threads: int | None = None,
    ) -> None:
        if glue_symbol.strip("Q"):
            raise ValueError("glue is always Q, QQ and so on; remove glue_symbol=")
        sizes = {"left": context_left, "right": context_right, "up": context_up}
        given = {name: size for name, size in sizes.items() if size is not None}
        if path and not (path_head_lm or path_label_lm):
            model = RDLM.load(path)
            if replace(model.context, **given) != model.context:
                raise ValueError(f"{path} was trained with {model.context}; remove the context options")
        elif path_head_lm and path_label_lm and not path:
            model = import_moses(path_head_lm, path_label_lm, Context(**given))
        else:
            raise ValueError("RDLM needs one model; give path=, or both path_head_lm= and path_label_lm=")
        self.rdlm = model if backoff is None else replace(model, backoff=backoff)
        super().__init__(self.rdlm, False, threads, factor=factor, rerank=rerank)
        self.names, self.exact = ("word", "label"), (normalize_head_lm, normalize_label_lm)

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

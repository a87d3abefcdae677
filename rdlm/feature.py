"""RDLM as a feature."""

from dataclasses import replace
from pathlib import Path

from featurefn.arrays import Array
from featurefn.features import Feature, Translations
from rdlm.events import Context
from rdlm.model import RDLM
from rdlm.moses import import_moses


class RDLMFeature(Feature):
    """The word score and the label score of a translation's tree.

    Takes `path` to our model, or Moses's own options. Those that only steer Moses's search or caches
    (`premultiply`, `cache_size`, `rerank`, `binarized`, `glue_symbol`) change no score here.
    """

    names = ("word", "label")
    needs = frozenset({"trees"})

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
        if factor or glue_symbol.strip("Q"):
            raise ValueError("words have no factors here, and glue is Q, QQ and so on; remove factor and glue_symbol")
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
        self.model = model if backoff is None else replace(model, backoff=backoff)
        self.normalized, self.threads = (normalize_head_lm, normalize_label_lm), threads

    def score(self, batch: Translations) -> Array:
        assert batch.trees is not None
        return self.model.word_scores(
            batch.trees, normalized=self.normalized, spread=True, threads=self.threads
        ).totals()

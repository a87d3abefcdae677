"""Noticing input that is not of the kind that a model was trained on."""

import logging
from collections.abc import Collection

import numpy as np

from featurefn.trees import Sentences, Trees

log = logging.getLogger(__name__)

_FEWEST, _MOST = 50, 3000  # words looked at
UNKNOWN_WORDS, UNKNOWN_LABELS, OTHER_CASE = 0.7, 0.25, 0.1  # shares that input of the same kind stays well below


def warn_if_foreign(name: str, text: Sentences, words: Collection[str], labels: Collection[str] | None = None) -> None:
    """Judges by the start of the text. It only warns, since scoring another domain or treebank is a fair experiment."""
    if len(text.words) < _FEWEST:
        return

    def unknown(column: np.ndarray, known: Collection[str]) -> list[str]:
        return [s for s in map(text.symbols.strings.__getitem__, column[:_MOST].tolist()) if s and s not in known]

    n, strange = min(len(text.words), _MOST), unknown(text.words, words)
    recased = [word for word in strange if word.lower() in words or word.capitalize() in words]
    findings = [
        (strange, UNKNOWN_WORDS, "words", "check the language and the tokenisation"),
        (recased, OTHER_CASE, "words in their casing here", "case the text as the training data was"),
    ]
    if labels is not None and isinstance(text, Trees):
        findings.append((unknown(text.labels, labels), UNKNOWN_LABELS, "labels", "use the training data's parser"))
    for found, share, what, remedy in findings:
        if len(found) > share * n:
            message = "warning: %s does not know %.0f%% of the input's %s, such as %r, so its scores mean little; %s"
            log.warning(
                message, name, 100 * len(found) / n, what, max(set(found), key=lambda s: (found.count(s), s)), remedy
            )

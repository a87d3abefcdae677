"""Morphological agreement errors, in trees with the labels of Universal Dependencies, TIGER or ClearNLP."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NoReturn

import numpy as np

from featurefn.arrays import Array, Flags, Ints
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.metrics.protocol import MeanMetric
from featurefn.metrics.references import References
from featurefn.trees import Trees

MODIFIERS = frozenset({"det", "det:poss", "amod", "nk"})
SUBJECTS = frozenset({"nsubj", "nsubj:pass", "nsubjpass", "sb"})
AUXILIARIES = frozenset({"aux", "aux:pass", "auxpass", "cop"})
CONJUNCTS = frozenset({"conj", "cd", "cj"})
PREDICATES = frozenset({"pd", "attr"})
UNIVERSAL_TAGS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())  # noqa: SIM905

_CLEAR_FROM = 500  # words, among which any treebank has subjects and inflections
_VALUES = {
    "Case": ("Nom", "Acc", "Dat", "Gen", "Ins", "Loc", "Voc"),
    "Gender": ("Masc", "Fem", "Neut", "Com"),
    "Number": ("Sing", "Plur", "Dual"),
    "Person": ("1", "2", "3"),
    "VerbForm": ("Fin",),
}
_CASE, _GENDER, _NUMBER, _PERSON, _FINITE = range(5)
_SINGULAR = 1


def _bits(strings: Sequence[str]) -> Array:
    """For each feature, a bit per value that the word may have; 0 if it does not say."""
    given = [dict(feature.partition("=")[::2] for feature in string.split("|")) for string in strings]
    for own in given:
        # A parser cannot tell apart forms that are alike in German, so each stands for both.
        case = own.get("Case")
        gender = own.get("Gender")
        if case in ("Nom", "Acc") and (gender in ("Fem", "Neut") or own.get("Number") == "Plur"):
            own["Case"] = "Nom,Acc"
        if case in ("Dat", "Gen") and gender in ("Masc", "Neut"):
            own["Gender"] = "Masc,Neut"
    rows = [
        [
            sum(1 << i for i, value in enumerate(values) if value in own.get(name, "").split(","))
            for name, values in _VALUES.items()
        ]
        for own in given
    ]
    return np.array(rows, np.uint8).reshape(-1, len(_VALUES))


def _are_named(strings: Sequence[str]) -> Array:
    return np.array(["=" in string for string in strings], bool)


@cache
def _among(names: frozenset[str]) -> Callable[[Sequence[str]], Array]:
    return lambda strings: np.array([string in names for string in strings], bool)


def disagreeing(trees: Trees) -> Flags:
    """Marks determiners and adjectives that disagree with the noun after them in case, number or (in the singular)
    gender, and subjects that disagree with their finite verb in number or person. Conjoined subjects are passed
    over, and so are those of a copula with a plural predicate."""
    assert trees.feats is not None and trees.upos is not None
    feats = trees.symbols.map(_bits)[trees.feats]
    words = np.arange(len(trees.words))
    heads = np.where(trees.heads < 0, words, trees.heads + trees.offsets[trees.owners])

    def among(column: Ints | None, names: frozenset[str]) -> Flags:
        return np.asarray(trees.symbols.map(_among(names))[column])

    def has(dependents: Flags) -> Flags:
        return np.bincount(heads[dependents], minlength=len(words)) > 0

    def clashes(others: Array) -> Array:
        return np.asarray((feats > 0) & (feats[others] > 0) & (feats & feats[others] == 0))

    is_noun = among(trees.upos, frozenset({"NOUN"}))
    is_singular = feats[:, _NUMBER] == _SINGULAR
    with_head = clashes(heads)
    modifies = among(trees.labels, MODIFIERS) & among(trees.upos, frozenset({"DET", "ADJ"})) & (words < heads)
    wrong = with_head[:, _CASE] | with_head[:, _NUMBER] | (with_head[:, _GENDER] & is_singular[heads])

    verbs = words.copy()
    finite = np.flatnonzero(among(trees.labels, AUXILIARIES) & (feats[:, _FINITE] > 0))
    verbs[heads[finite]] = finite
    verbs = np.where(feats[:, _FINITE], words, verbs)[heads]
    is_plural = feats[:, _NUMBER] > _SINGULAR
    plural_predicate = has(among(trees.labels, PREDICATES) & is_plural) | (is_noun & is_plural)
    is_subject = among(trees.labels, SUBJECTS) & ~has(among(trees.labels, CONJUNCTS)) & (feats[verbs, _FINITE] > 0)
    with_verb = clashes(verbs)
    wrong_verb = (with_verb[:, _NUMBER] & ~(plural_predicate[heads] & is_singular)) | with_verb[:, _PERSON]
    return np.asarray((modifies & is_noun[heads] & wrong) | (is_subject & wrong_verb))


def _check_readable(trees: Trees) -> None:
    """Under another scheme nothing would ever disagree."""
    assert trees.feats is not None and trees.upos is not None

    def refuse(column: Ints, what: str) -> NoReturn:
        example = trees.symbols[int(np.bincount(column)[1:].argmax()) + 1] if column.any() else "_"
        remedy = "give CoNLL-U with UPOS and the FEATS of Universal Dependencies, or text and --parser"
        raise InputError(f"agreement cannot read the candidates' {what}, such as {example!r}; {remedy}")

    feats = trees.feats[trees.feats > 0]
    is_long = len(trees.words) >= _CLEAR_FROM
    if trees.symbols.map(_are_named)[feats].mean() < 0.5 or (is_long and not trees.symbols.map(_bits)[feats].any()):
        refuse(feats, "morphology")
    if trees.symbols.map(_among(UNIVERSAL_TAGS))[trees.upos].mean() < 0.5:
        refuse(trees.upos, "tags")
    if is_long and not trees.symbols.map(_among(SUBJECTS))[trees.labels].any():
        refuse(trees.labels, "relations")


class Agreement(MeanMetric):
    """The percentage of sentences with an agreement error. It reads no reference."""

    name = "agreement"
    settings = "subject-verb|determiner-adjective-noun"
    needs_morphology = lower_is_better = True

    def statistics(self, candidates: Translations, references: References) -> Array:
        trees = candidates.trees
        if trees is None or trees.feats is None or not trees.feats.any():
            trees = references.parser.parse(candidates.text) if references.parser else None
        if trees is None or trees.feats is None or (len(trees.words) and not trees.feats.any()):
            raise InputError("agreement needs the candidates' morphology; give CoNLL-U with FEATS, or --parser")
        if len(trees.words):
            _check_readable(trees)
        errors = np.bincount(trees.owners[disagreeing(trees)], minlength=len(trees)) > 0
        return np.column_stack([errors, np.ones(len(errors)), references.text.lengths[candidates.sentences]])

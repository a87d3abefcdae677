"""Noticing input that is not of the kind that a model was trained on. Only its start is looked at."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from featurefn.arrays import Ints
from featurefn.errors import InputError
from featurefn.symbols import Vocabulary
from featurefn.trees.columns import Sentences, Trees

log = logging.getLogger(__name__)

FEWEST = 50  # words, from which these shares are clear evidence
MOST = 3000  # words looked at
UNKNOWN_WORDS = 0.7
OTHER_CASE = 0.1
UNKNOWN = {"tags": 0.5, "labels": 0.25}
UNKNOWN_AMONG_FEW = 0.6  # of tags or labels, if they are of three kinds or more


class SchemeError(InputError):
    """Trees have tags or labels of another scheme than what they are to be scored by."""


@contextmanager
def schemes_checked(any_scheme: bool) -> Iterator[None]:
    """With `any_scheme`, a `SchemeError` of the block is only a warning."""
    try:
        yield
    except SchemeError as error:
        if not any_scheme:
            raise InputError(f"{error}, or give --any-scheme") from None
        log.warning("warning: %s", error)


def _strings(text: Sentences, column: Ints) -> list[str]:
    return [string for string in map(text.symbols.strings.__getitem__, column[:MOST].tolist()) if string]


def _unknown(strings: list[str], known: Vocabulary) -> list[str]:
    return [string for string, index in zip(strings, known.lookup(strings), strict=True) if not index]


def _finding(name: str, found: list[str], among: list[str], what: str) -> str:
    commonest = max(set(found), key=lambda string: (found.count(string), string))
    return f"{name} does not know {len(found) / len(among):.0%} of the input's {what}, such as {commonest!r}"


def review_words(name: str, text: Sentences, known: Vocabulary) -> None:
    """Only warns, since scoring another domain is a fair experiment."""
    if len(words := _strings(text, text.words)) < FEWEST:
        return
    strange = _unknown(words, known)
    recasings: list[Callable[[str], str]] = [str.lower, str.capitalize]
    recased = [word for word in strange if any(known[recase(word)] for recase in recasings)]
    for found, share, what, remedy in (
        (strange, UNKNOWN_WORDS, "words", "check the language and the tokenisation"),
        (recased, OTHER_CASE, "words in their casing here", "case the text as the training data was"),
    ):
        if len(found) > share * len(words):
            log.warning("warning: %s, so its scores mean little; %s", _finding(name, found, words, what), remedy)


def check_scheme(name: str, trees: Trees, **known: Vocabulary) -> None:
    """Raises `SchemeError` unless the trees' `tags` and `labels` are mostly among the known ones."""
    for column, vocabulary in known.items():
        given = [string for string in _strings(trees, getattr(trees, column)) if string != "_"]
        found = _unknown(given, vocabulary)
        if len(given) >= FEWEST:
            is_foreign = len(found) > UNKNOWN[column] * len(given)
        else:
            is_foreign = len(found) > UNKNOWN_AMONG_FEW * len(given) and len(set(found)) >= 3
        if is_foreign:
            finding = _finding(name, found, given, column)
            raise SchemeError(f"{finding}, so they are of another scheme; give trees from the parser behind its own")

"""N-gram models inside a search: the set-up of `cython_ext.search.ngram_scorer`."""

from collections.abc import Callable
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from cython_ext.containers.memo import Memo
from cython_ext.search.ngram_scorer import StringScorer
from cython_ext.search.scorer import RuleItems
from featurefn.arrays import Doubles, Ints
from featurefn.features import SLOT, Scorer
from featurefn.lm.framing import END, START, text_ids
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, Trees

_ITEMS: WeakKeyDictionary[Sentences, tuple[RuleItems, Sentences]] = WeakKeyDictionary()


def search_ids(rules: Sentences, vocabulary: Vocabulary) -> Ints:
    """Each word's id, and -1 for a slot."""
    return np.where(rules.words == SLOT, np.int32(-1), text_ids(rules, vocabulary))


def items_of[Text: Sentences](rules: Text) -> tuple[RuleItems, Text]:
    """The rules as items, and each item as a sentence of one word. All models that get these rules share them."""
    if rules not in _ITEMS:
        _ITEMS[rules] = _find_items(rules)
    items, words = _ITEMS[rules]
    return items, cast(Text, words)


def _find_items(rules: Sentences) -> tuple[RuleItems, Sentences]:
    tags, labels = (rules.tags, rules.labels) if isinstance(rules, Trees) else (rules.words, rules.words)
    items = RuleItems(rules.offsets, rules.words, tags, labels, len(rules.symbols))
    rows = items.first_rows
    offsets = np.arange(len(rows) + 1, dtype=np.int32)
    if not isinstance(rules, Trees):
        return items, Sentences(offsets, rules.symbols, rules.words[rows])
    heads = np.full_like(rows, -1)
    words = rules.rebuilt(offsets, heads, rooted=False, words=rules.words[rows], tags=tags[rows], labels=labels[rows])
    return items, words


def ngram_scorer(
    rules: Sentences,
    vocabulary: Vocabulary,
    memo: Memo,
    padding: int,
    shares: Callable[[Sentences], Doubles] | None = None,
) -> Scorer:
    """The memo scores n-grams, which have `padding` for history that is not known yet. `shares` gives what each word
    of a text adds to that."""
    items, words = items_of(rules)
    markers = {"start": vocabulary[START], "end": vocabulary[END], "padding": padding}
    added = shares(words) if shares else np.zeros(len(words))
    return StringScorer(items, text_ids(words, vocabulary), added, memo, markers)

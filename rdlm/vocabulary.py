"""The vocabulary of Moses's RDLM, and backing off from words to tags."""

import re
from collections.abc import Iterable

import numpy as np

from cython_ext.trees.shape import top_down
from featurefn.arrays import Ints
from featurefn.errors import InputError
from featurefn.lm.spelling import Spellings
from featurefn.symbols import Vocabulary, by_frequency
from featurefn.trees import Sentences, Trees

LARGEST_DEFAULT = 500_000

MARKER = re.compile(r"<(unk|/?s|null(_\d+)?|[a-z]+_(head|label))>")
LABEL_MARKERS = ("<unk>", "<head_label>", "<start_label>", "<stop_label>")
MARKERS = (
    *("<unk>", "<null>", "<null_label>", "<null_head>"),
    *("<head_label>", "<root_label>", "<start_label>", "<stop_label>"),
    *("<head_head>", "<root_head>", "<start_head>", "<dummy_head>", "<stop_head>"),
)


def null_symbols(slots: int) -> list[str]:
    """`<null_i>` stands in slot i when its content is not known."""
    return [f"<null_{slot}>" for slot in range(slots)]


def choose_vocabulary(reserved: Iterable[str], text: Sentences, words: Ints, size: int | None) -> Vocabulary:
    """The reserved strings, then the commonest of `words`, up to `size` entries.

    With no size, words seen once are left out: training needs unknown words to learn how likely they are.
    """
    entries = dict.fromkeys(reserved)
    if size is not None and size < len(entries):
        raise InputError(f"markers, labels and tags alone need {len(entries)} entries; raise --vocab-size from {size}")
    entries |= dict.fromkeys(by_frequency(text.symbols, words, at_least=2 if size is None else 1))
    return Spellings(list(entries)[: size or LARGEST_DEFAULT])


def tree_vocabularies(trees: Trees, slots: int, size: int | None) -> tuple[Vocabulary, Vocabulary]:
    """The word vocabulary (markers, labels, tags, words) and the predicted labels, in Moses's order."""
    order = top_down(trees.offsets, trees.heads)[0]
    order = order[trees.has_node[order]]
    labels = by_frequency(trees.symbols, np.concatenate([trees.group_labels, trees.labels[order]]))
    reserved = [*MARKERS, *null_symbols(max(slots, 30)), *labels, *by_frequency(trees.symbols, trees.tags[order])]
    predicted_labels = Vocabulary(dict.fromkeys([*LABEL_MARKERS, *labels]))
    return choose_vocabulary(reserved, trees, trees.words[order], size), predicted_labels


def word_ids(vocabulary: Vocabulary, text: Sentences, backoff: bool) -> Ints:
    """Each word's id. One outside the vocabulary has its tag's id if `backoff` is set, else 0."""
    ids: Ints = text.symbols.map(vocabulary.lookup)
    words = ids.take(text.words)
    return np.where(words, words, ids.take(text.tags)) if backoff and isinstance(text, Trees) else words

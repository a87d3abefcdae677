"""The rule table, as it is stored and mapped."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from featurefn.arrays import Array, Ints, look_up
from featurefn.files import PathLike
from featurefn.modelfile import open_model, unpack_strings
from featurefn.symbols import Symbols, Vocabulary
from featurefn.trees import Trees, parse_brackets

STORED_SCORES = (
    *("forward", "backward"),  # ln p(target | source) and ln p(source | target), discounted
    *("lexical_forward", "lexical_backward"),
    *("once", "twice", "soft"),  # seen in one sentence, in two, or only without function words' links
    *("words", "rules", "slots", "swapped_slots"),
    *("deleted", "inserted"),  # source and target words with no link
    "loose",  # the target side is no subtree or run of siblings
)
TARGET_COLUMNS = ("words", "tags", "labels", "heads")


def label_keys(source_labels: Array, parent_tags: Array, target_tags: Array) -> Array:
    return np.asarray((source_labels.astype(np.int64) << 21 | parent_tags) << 21 | target_tags)


def parent_tags(trees: Trees, tags: Ints) -> Ints:
    """For each word, its head's entry of `tags`; 0 for a root."""
    return np.where(trees.heads < 0, np.int32(0), tags[trees.heads + trees.offsets[:-1].repeat(trees.lengths)])


class RuleTable:
    """Rules by source side.

    The trie's node i leads to nodes branches[i] to branches[i + 1], along their `branch_symbols`, and has rules
    rule_offsets[i] to rule_offsets[i + 1]. A rule's target side is a forest; `aligned` has, for each of its
    symbols, a bit for each source symbol that it is linked to.
    """

    kind = "rules"

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self.source_symbols = Vocabulary(unpack_strings(arrays["source_symbols"]))
        self.symbols = Symbols()
        self.symbols.add_all(unpack_strings(arrays["target_symbols"]))
        self.trie = arrays["branches"], arrays["branch_symbols"], arrays["rule_offsets"]
        branches, symbols, _ = self.trie
        for offsets, end in (branches, len(symbols)), (self.trie[2], len(arrays["scores"])):
            if len(offsets) != len(symbols) + 1 or offsets.min() < 0 or offsets.max() > end:
                raise ValueError("its rules are out of range")
        self.no_trees = parse_brackets("", self.symbols)
        self.symbols.add("sent")
        self.short_spans: int = settings["short_spans"]

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with open_model(path, cls.kind) as file:
            return cls(file.settings, file.arrays)

    def root_labels(self, keys: Array, default: Ints) -> Ints:
        """The commonest label of a translation's root, given `label_keys` of its cell's root."""
        return look_up(self.arrays["label_keys"], self.arrays["label_values"], keys, default)

"""The rule table, as it is stored."""

import operator
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from cython_ext.rules.scores import SCORE_NAMES
from featurefn.arrays import Array, Ints
from featurefn.io.files import PathLike
from featurefn.io.modelfile import open_model, unpack_strings
from featurefn.io.stored import Arrays
from featurefn.symbols import Symbols, Vocabulary
from featurefn.trees import Trees, parse_brackets

STORED_SCORES = SCORE_NAMES  # described in cython_ext/rules/scores.pxd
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

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array], path: PathLike) -> None:
        self.settings = dict(settings)
        self.arrays = Arrays(arrays)
        self.path = path
        stored = self.arrays.rows  # of the rules themselves, only those in use are read
        self.source_symbols = Vocabulary(unpack_strings(arrays["source_symbols"]))
        self.symbols = Symbols()
        self.symbols.add_all(unpack_strings(arrays["target_symbols"]))
        self.trie = branches, symbols, rules = arrays["branches"], arrays["branch_symbols"], arrays["rule_offsets"]
        self.short_spans = operator.index(settings["short_spans"])
        n_rules = len(stored["scores"])
        n_rows = len(stored["aligned"])
        shapes = dict.fromkeys(["branches", "rule_offsets"], len(symbols) + 1) | dict.fromkeys(TARGET_COLUMNS, n_rows)
        shapes |= {"branch_symbols": len(symbols), "offsets": n_rules + 1, "label_values": len(arrays["label_keys"])}
        ids = np.append(arrays["label_values"], [settings["unknown"][name] for name in ("tags", "labels")])
        if (
            any(stored[name].dtype != np.int32 or stored[name].shape != (n,) for name, n in shapes.items())
            or stored["aligned"].dtype != np.uint8
            or stored["label_keys"].dtype != np.int64
            or stored["scores"].shape[1:] != (len(STORED_SCORES),)
            or any(cuts[0] < 0 or (cuts[1:] < cuts[:-1]).any() for cuts in (branches, rules))
            or (branches[-1], rules[-1], rules[1]) != (len(symbols), n_rules, 0)
            or ids.dtype.kind != "i"
            or not 0 < ids.min() <= ids.max() < len(self.symbols)
        ):
            raise ValueError("its rules are out of range")
        self.no_trees = parse_brackets("", self.symbols)
        self.symbols.add("sent")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with open_model(path, cls.kind) as file:
            return cls(file.settings, file.arrays, path)

"""The rule table, as it is stored."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from cython_ext.rules.extraction import LONGEST_SOURCE, LONGEST_TARGET
from cython_ext.rules.scores import SCORE_NAMES
from featurefn.arrays import Array, Ints, look_up, owners, sum_ragged, take_ragged
from featurefn.features import SLOT
from featurefn.io.files import PathLike
from featurefn.io.modelfile import named_as_damage, open_model, unpack_strings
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
        self.settings, self.arrays, self._path = dict(settings), Arrays(arrays), path
        stored = self.arrays.rows  # of the rules themselves, only those in use are read
        self.source_symbols = Vocabulary(unpack_strings(arrays["source_symbols"]))
        self.symbols = Symbols()
        self.symbols.add_all(unpack_strings(arrays["target_symbols"]))
        self.trie = branches, symbols, rules = arrays["branches"], arrays["branch_symbols"], arrays["rule_offsets"]
        self.short_spans = operator.index(settings["short_spans"])
        n_rules, n_rows = len(stored["scores"]), len(stored["aligned"])
        shapes = dict.fromkeys(["branches", "rule_offsets"], len(symbols) + 1) | dict.fromkeys(TARGET_COLUMNS, n_rows)
        shapes |= {"branch_symbols": len(symbols), "offsets": n_rules + 1, "label_values": len(arrays["label_keys"])}
        ids = np.append(arrays["label_values"], [settings["unknown"][name] for name in ("tags", "labels")])
        if (
            any(stored[name].dtype != np.int32 or stored[name].shape != (n,) for name, n in shapes.items())
            or stored["aligned"].dtype != np.uint8
            or stored["scores"].shape[1:] != (len(STORED_SCORES),)
            or any(cuts[0] < 0 or (cuts[1:] < cuts[:-1]).any() for cuts in (branches, rules))
            or (branches[-1], rules[-1], rules[1]) != (len(symbols), n_rules, 0)
            or ids.dtype.kind != "i"
            or not 0 < ids.min() <= ids.max() < len(self.symbols)
        ):
            raise ValueError("its rules are out of range")
        self._label_keys, self._label_values = arrays["label_keys"], arrays["label_values"]
        self.no_trees = parse_brackets("", self.symbols)
        self.symbols.add("sent")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with open_model(path, cls.kind) as file:
            return cls(file.settings, file.arrays, path)

    def sides(self, nodes: Ints, slots: Ints) -> tuple[Ints, Trees, Array, Array]:
        """The rules of some nodes: offsets that cut them into nodes, and their trees, `aligned` and scores. `slots`
        has a bit for each slot of a node's source.

        A table is too large to check when it is opened, so the rules that are used are checked here.
        """
        with named_as_damage(self._path):
            cuts, rules = take_ragged(self.arrays["rule_offsets"], nodes)
            stored = self.arrays.rows
            all_offsets = stored["offsets"].holding(np.append(rules, rules + 1))
            starts, ends = all_offsets[rules], all_offsets[rules + 1]
            if not ((starts >= 0) & (starts < ends) & (ends - starts <= LONGEST_TARGET)).all():
                raise ValueError("a rule has too many words, or none")
            offsets, rows = take_ragged(all_offsets, rules)
            columns = {name: stored[name].take(rows) for name in TARGET_COLUMNS}
            trees = replace(self.no_trees.rebuilt(offsets, rooted=False, **columns)).projective()
            aligned, scores = stored["aligned"].take(rows), stored["scores"].take(rules)
            wanted, is_slot = slots[owners(cuts)], trees.words == SLOT
            filled, stray = aligned * is_slot, aligned & (wanted[trees.owners] | 1 << LONGEST_SOURCE)
            if (
                np.where(is_slot, np.bitwise_count(aligned) != 1, stray).any()
                or (sum_ragged(offsets, filled) != wanted).any()
                or (sum_ragged(offsets, is_slot) != np.bitwise_count(wanted)).any()
                or not (np.isfinite(scores).all() and trees.labels.all())
            ):
                raise ValueError("a rule does not fit its source")
        return cuts, trees, aligned, scores

    def root_labels(self, keys: Array, default: Ints) -> Ints:
        """The commonest label of a translation's root, given `label_keys` of its cell's root."""
        return look_up(self._label_keys, self._label_values, keys, default)

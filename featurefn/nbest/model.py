"""A configuration's linear model over an n-best list."""

import logging
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

import numpy as np

from featurefn.arrays import Doubles, owners
from featurefn.features.config import Config, FeatureLine, WeightLine, Weights, is_sparse
from featurefn.features.model import LinearModel
from featurefn.features.protocol import Feature
from featurefn.features.registry import load_feature, obstacle
from featurefn.features.sparse import Sparse
from featurefn.io.files import PathLike, TextFile
from featurefn.nbest.candidates import SCORE, NBest
from featurefn.nbest.lists import first_candidate, open_list, scan_lists
from featurefn.nbest.totals import Remainders
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Trees
from featurefn.trees.coverage import schemes_checked

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListOptions:
    source: Trees | None = None
    format: str | None = None
    parser: Parser | None = None  # for candidates that have no tree
    threads: int | None = None
    any_scheme: bool = False  # go on with trees whose tags or labels a model does not know
    is_fresh: bool = False  # the list has just been decoded with these models, so none of its scores is stale


@dataclass(frozen=True)
class ScoredLists:
    lists: NBest
    dense: Doubles  # the kept columns, then the computed ones
    sparse: Sparse  # the list's values and the computed ones
    added: list[dict[str, float]] | None  # the computed sparse values
    remainders: Doubles  # what each total holds beyond the list's features


def _below_the_others(scores: Doubles, lists: NBest) -> Doubles:
    """A tree with no words has no events, and so a log-probability of 0. It gets less than its sentence's worst."""
    is_empty = lists.words.lengths == 0
    if not is_empty.any():
        return scores
    offsets = lists.offsets
    highest, lowest = (extreme.reduceat(scores, offsets[:-1])[owners(offsets)] for extreme in (np.maximum, np.minimum))
    return np.where(is_empty[:, None] & (scores == 0) & (highest == 0) & (lowest < 0), lowest - 1, scores)


class ListModel(LinearModel):
    """The features in play for one list: those that we can score are computed, and the list's others are kept."""

    def __init__(self, config: Config, nbest: PathLike, options: ListOptions | None = None) -> None:
        self._options = options = options or ListOptions()
        self._file = open_list(TextFile(nbest), options.format, config.features)
        self._first = first_candidate(self._file, nbest)
        self.listed = self._first.scores.layout
        config = replace(config, weights=self._weights_in_play(config))
        self._reasons: dict[str, str] = {}  # why a feature's scores are kept
        lines = [line for name, line in config.features.items() if name in self.listed and not options.is_fresh]
        loaded = {line.name: feature for line in lines if (feature := self._able_feature(line, config))}
        kept = {name: width for name, width in self.listed.items() if name not in loaded}
        super().__init__(config, kept, options.threads, loaded)
        self._is_kept = np.array([name in kept for name, n in self.listed.items() for _ in range(n)], bool)
        tried = [] if SCORE in self.listed else [self.given, *filter(None, [config.list_weights])]
        self._remainders = Remainders(tried, {name: self._listed_columns(name) for name in self.listed})
        log.info("kept from the list: %s", ", ".join(name + self._reasons.get(name, "") for name in kept) or "nothing")
        log.info("computed: %s", ", ".join(self.computed) or "nothing")

    def _weights_in_play(self, config: Config) -> dict[str, WeightLine]:
        """With no weights given, another system's list keeps its order. A decoder's features may come and go between
        rounds: a new one starts at 0, and the weight of an absent one waits."""
        weights = config.weights
        is_fresh = self._options.is_fresh
        defaults = {
            name: WeightLine(config.path, 0, (float(name == SCORE),) * width)
            for name, width in self.listed.items()
            if SCORE in self.listed or (is_fresh and name not in config.features)
        }
        known = {*self.listed, *config.features}
        if absent := [name for name in weights if is_fresh and name not in known and not is_sparse(name)]:
            log.warning("warning: the decoder lists no %s, so its weights are not tuned", ", ".join(absent))
        return defaults | {name: line for name, line in weights.items() if name not in absent}

    def _able_feature(self, line: FeatureLine, config: Config) -> Feature | None:
        """The feature, if it can score this list."""
        if (reason := obstacle(line, config)) is None:
            feature = load_feature(line, self._options.threads)
            first = self._first
            has = {
                "trees": bool(self._options.parser or first.given.tree[0] or not len(first.words.words)),
                "source": self._options.source is not None,
                "links": self._options.source is not None and bool(first.given.links[0]),
            }
            if not (lacking := [need for need in sorted(feature.needs) if not has.get(need)]):
                return feature
            reason = f"no {lacking[0]} to compute it from"
        self._reasons[line.name] = reason and f" ({reason})"
        return None

    def _listed_columns(self, name: str) -> list[int]:
        line = self.config.features.get(name)
        width = self.listed[name]
        return np.flatnonzero(line.tuneable).tolist() if line and line.is_listed_in_part(width) else list(range(width))

    @property
    def _hidden(self) -> dict[str, bool]:
        """The features that only a list's totals hold, and whether each has a weight other than 0."""
        weights = {name: values for name, values in self.given.items() if name in self.config.features}
        return {name: any(values) for name, values in weights.items() if name not in self.columns}

    @property
    def list_weights(self) -> Weights | None:
        """Once the list is read, the weights that reproduce its totals, if any do."""
        weights = self._remainders.weights
        return weights and {
            name: weights[name] for name in weights if not self.is_computed(name) or name in self.listed
        }

    def _review(self, lists: NBest) -> None:
        for name, feature in self.computed.items():
            with schemes_checked(self._options.any_scheme):
                feature.review(lists.translations.take(lists.offsets[:-1]), f"{name}, on {lists.origin.path},")

    def _dense(self, lists: NBest) -> Doubles:
        parts = [lists.scores.dense.compress(self._is_kept, axis=1)]
        for name, feature in self.computed.items():
            scores = self.compute(name, lists.translations)
            parts.append(_below_the_others(scores, lists) if "trees" in feature.needs else scores)
        return np.hstack(parts)

    def _sparse(self, lists: NBest, added: list[dict[str, float]] | None) -> Sparse:
        sparse, names = lists.scores.sparse, lists.scores.names
        if added is None:
            return sparse
        is_stale = np.array([self.is_computed(name) for name in names.strings])[sparse.columns]
        return sparse.without(is_stale).plus(Sparse.of(added, names))

    def is_computed(self, name: str) -> bool:
        """Whether we compute the dense or sparse values of this name."""
        return name in self.computed or (name not in self.kept and name.startswith(self.sparse_prefixes))

    def score_lists(self, needs: Set[str] = frozenset(), symbols: Symbols | None = None) -> Iterator[ScoredLists]:
        """Reads the list, once, and computes its features. `needs` adds to what they need."""
        options, hidden = self._options, self._hidden
        for lists in scan_lists(self._file, self.needs | needs, options.source, symbols or Symbols(), options.parser):
            if not lists.translations.sentences[0]:
                self._review(lists)
            remainders = self._remainders(lists.scores) * (any(hidden.values()) or not hidden)
            added = self.compute_sparse(lists.translations)
            yield ScoredLists(lists, self._dense(lists), self._sparse(lists, added), added, remainders)
        if counted := [name for name, has_weight in hidden.items() if has_weight]:
            how = "kept from the totals" if self._remainders.weights else "left out, as other weights made the totals"
            log.info("%s: %s", how, ", ".join(counted))

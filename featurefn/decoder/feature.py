"""The decoder's own feature line: its rules, and the settings of its search."""

from dataclasses import dataclass
from pathlib import Path

from cython_ext.search.matching import MOST_FLOATS
from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.features import Feature, Translations
from featurefn.rules.table import STORED_SCORES, RuleTable

INSERTION_MODES = ("glue", "all", "best")
SEARCH_SCORES = (
    "unknown",  # words passed through
    *("joined", "inverted"),  # two hypotheses side by side with no rule, in source order or the other way
    "crossing",  # spans that the source tree does not suggest
    *("floats", "swapped_floats"),  # floating subtrees, and pairs that share a position out of source order
)
START_WEIGHTS = dict.fromkeys((*STORED_SCORES, *SEARCH_SCORES), 0.0) | {
    "forward": 0.07, "backward": 0.12, "lexical_backward": 0.07, "once": -0.03, "soft": -0.02, "words": 0.13,
    "deleted": -0.03, "unknown": -0.1, "inverted": -0.04,
}  # fmt: skip


@dataclass(frozen=True)
class SearchSettings:
    insertion: str = "best"
    positions: int = 1  # under `best`, how many of the model's choices are searched
    least_probability: float = 0  # a position that the model finds less likely is not searched, unless it is the best
    beam: int = 100  # the pop limit of cube pruning, per span
    table_limit: int = 20  # target sides per source side
    floats: int = 3  # floating subtrees per rule
    trees: int = 1  # hypotheses of a span with the same words

    def __post_init__(self) -> None:
        if self.insertion not in INSERTION_MODES:
            raise InputError(f"unknown insertion setting {self.insertion!r}; choose from {', '.join(INSERTION_MODES)}")
        if min(self.positions, self.beam, self.table_limit, self.trees) < 1 or not 0 <= self.floats <= MOST_FLOATS:
            raise InputError(f"{self} cannot search; give at least 1 of each, and 0 to {MOST_FLOATS} floats")
        if not 0 <= self.least_probability <= 1:
            raise InputError(f"least_probability is {self.least_probability}; give a number from 0 to 1")


class TreeRules(Feature):
    """The rule table of a system, and the settings of its search. Only the decoder can give its scores."""

    names = (*STORED_SCORES, *SEARCH_SCORES)

    def __init__(
        self,
        path: Path,
        insertion: str = SearchSettings.insertion,
        positions: int = SearchSettings.positions,
        least_probability: float = SearchSettings.least_probability,
        beam: int = SearchSettings.beam,
        table_limit: int = SearchSettings.table_limit,
        floats: int = SearchSettings.floats,
        trees: int = SearchSettings.trees,
    ) -> None:
        self.settings = SearchSettings(insertion, positions, least_probability, beam, table_limit, floats, trees)
        self.table = RuleTable.load(path)

    def score(self, batch: Translations) -> Array:
        raise InputError("the scores of TreeRules depend on the derivation; give a list from `featurefn decode`")

"""From derivations to the translations that they spell."""

import numpy as np

from cython_ext.search.composing import Forests
from featurefn.arrays import Ints, offsets_of, owners, take_ragged
from featurefn.features import SLOT, Translations
from featurefn.trees import Links


def translations_of(rules: Translations, steps: Ints, children: Ints, tops: Ints) -> Translations:
    """The translations of the steps `tops`. Step i applies rule steps[i]; `children` has, for each slot in turn,
    the index of the earlier step that fills it."""
    used, places = np.unique(steps, return_inverse=True)
    rules = rules.take(used)
    assert rules.trees is not None
    trees = rules.trees
    items = np.where(trees.words == SLOT, np.int32(-1), np.arange(len(trees.words), dtype=np.int32))
    forests = Forests(trees.offsets, items, trees.heads, np.iinfo(np.int32).max)
    offsets, rows, heads, *_ = forests.get(forests.derive(places.astype(np.int32), children)[tops])
    result = trees.rebuilt(
        offsets, heads, rooted=True, **{n: getattr(trees, n)[rows] for n in ("words", "tags", "labels")}
    )
    links = None
    if rules.links is not None:
        linked_rows = trees.offsets[rules.links.owners] + rules.links.target
        by_row = np.argsort(linked_rows, kind="stable")
        cuts, chosen = take_ragged(offsets_of(np.bincount(linked_rows, minlength=len(items))), rows)
        words = owners(cuts)
        links = Links(cuts[offsets], rules.links.source[by_row[chosen]], words - offsets[result.owners[words]])
    return Translations(result, rules.sentences[places[tops]], result, links, rules.source)

"""Whole trees made to look like the rules of a search."""

from dataclasses import replace

import numpy as np

from featurefn.arrays import offsets_of
from featurefn.features import SLOT
from featurefn.insertion.examples import Examples, extract_examples
from featurefn.trees import ParallelTrees, Trees


def thinned_examples(pairs: ParallelTrees, share: float, slots: float, random: np.random.Generator) -> Examples:
    """All the examples of projective pairs. Those of a `share` of the pairs lack about half of their siblings.

    Such a pair is used twice, with each target word hidden in one copy: it is then neither a sibling nor an example.
    """
    n = len(pairs)
    chosen = np.flatnonzero(random.random(len(pairs)) < share)
    both = pairs.take(np.append(np.arange(n), chosen))
    target = both.target
    is_thinned = np.isin(target.owners, chosen)
    first = random.random(is_thinned.sum()) < 0.5
    hidden = np.zeros(len(target.words), bool)
    hidden[is_thinned] = first
    hidden[target.offsets[n] :] = ~first
    target = target.unchecked(labels=np.where(hidden & (target.heads >= 0), np.int32(0), target.labels))
    examples = extract_examples(both.source, target, both.links)

    # A slot keeps its tag, label and counterpart. It is a tree of its own, since the word may be a parent too.
    is_thinned[target.offsets[n] :] = True
    rows = np.flatnonzero(is_thinned & (random.random(len(is_thinned)) < slots))
    alone = target.rebuilt(
        offsets_of(np.ones(len(rows))),
        np.full(len(rows), -1, np.int32),
        rooted=False,
        words=np.full(len(rows), SLOT, np.int32),
        tags=target.tags[rows],
        labels=target.labels[rows],
    )
    seen = np.append(np.arange(len(target.words), dtype=np.int32), np.int32(-1))
    seen[rows] = len(target.words) + np.arange(len(rows))
    return replace(
        examples,
        target=Trees.join([target, alone]),
        counterparts=np.append(examples.counterparts, examples.counterparts[rows]),
        before=seen[examples.before],
        after=seen[examples.after],
    )

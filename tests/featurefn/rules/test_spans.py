import random

import numpy as np
import pytest

from cython_ext.rules.spans import find_spans
from tests import oracles

FLAT = [[-1] * 200, [199] * 199 + [-1], [-1] + [0] * 199, [20] * 20 + [-1] + [20] * 20]


def random_trees(n):
    rng = random.Random(1)
    return [oracles.lifted(oracles.random_heads(rng, rng.randint(1, 25))) for _ in range(n)]


@pytest.mark.parametrize("short_spans", [0, 1, 4, 9])
def test_spans_are_those_of_the_definition(short_spans):
    for heads in [[], *FLAT, *random_trees(200)]:
        assert find_spans(np.array(heads, np.int32), short_spans).tolist() == spans_by_definition(heads, short_spans)


def spans_by_definition(heads, short_spans):
    below = [{word} for word in range(len(heads))]
    for word, above in enumerate(heads):
        while above >= 0:
            below[above].add(word)
            above = heads[above]
    runs = set()
    for head in range(-1, len(heads)):
        family = [below[word] if word != head else {head} for word in range(len(heads)) if head in (word, heads[word])]
        own = family.index({head}) if head >= 0 else -1
        for last in range(len(family)):
            for first in range(last + 1):
                if last - first < 6 or last == own or (first == 0 and last > own):
                    runs.add((min(family[first]), max(family[last]) + 1))
    short = {(start, end) for end in range(len(heads) + 1) for start in range(max(end - short_spans, 0), end)}
    spans = []
    for start, end in sorted(runs | short):
        roots = [word for word in range(start, end) if not start <= heads[word] < end]
        root = roots[0] if len(roots) == 1 else -1
        spans.append([start, end, root, root >= 0 and below[root] == {*range(start, end)}, (start, end) not in runs])
    return spans


def test_spans_grow_linearly_and_every_one_can_be_built():
    for heads in [*FLAT, *random_trees(30)]:
        spans = {(start, end) for start, end, *_ in find_spans(np.array(heads, np.int32), 0).tolist()}
        assert (0, len(heads)) in spans and len(spans) < 15 * len(heads)
        assert all(b - a == 1 or any((a, m) in spans and (m, b) in spans for m in range(a, b)) for a, b in spans)


def test_a_head_outside_the_sentence_is_refused():
    with pytest.raises(ValueError, match="outside"):
        find_spans(np.array([-1, 2], np.int32), 0)

"""A rule table, by trying every way to cut a pair: slow, and with nothing in common with the loops but the spans."""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from cython_ext.rules.spans import find_spans
from tests.oracles import ancestors


class Tree(NamedTuple):
    words: list
    tags: list
    labels: list
    heads: list


class Phrase(NamedTuple):
    source: range
    target: range
    top: int
    head: int | None  # of the source, if that is a subtree


def phrase_pairs(source, target, links, short_spans):
    for start, end, root, is_subtree, _ in find_spans(np.array(source.heads, np.int32), short_spans).tolist():
        if linked := [t for s, t in links if start <= s < end]:
            words = range(min(linked), max(linked) + 1)
            if all(start <= s < end for s, t in links if t in words):
                top = min(words, key=lambda word: len(ancestors(target.heads, word)))
                yield Phrase(range(start, end), words, top, source.heads[root] if is_subtree else None)


def instances(source, target, links, short_spans):
    """Each rule of a pair, in order: its two sides, its variant, and whether it has no holes."""
    phrases = list(phrase_pairs(source, target, links, short_spans))
    unaligned = set(range(len(target.words))) - {t for _, t in links}
    for phrase in phrases:
        inside = [hole for hole in phrases if {*hole.source} < {*phrase.source}]
        cuts = [()]
        for first in inside:
            cuts += [(first,), *((first, second) for second in inside if second.source.start >= first.source.stop)]
        for holes, left, right in itertools.product(cuts, range(3), range(3)):
            words = range(phrase.target.start - left, phrase.target.stop + right)
            if left + right <= 2 and {*words} - {*phrase.target} <= unaligned:
                for dropped in range(1 << len(holes)):
                    slots = [hole for i, hole in enumerate(holes) if not dropped >> i & 1]
                    if rule := spelt(source, target, links, phrase._replace(target=words), holes, slots):
                        yield *rule, not holes


def spelt(source, target, links, phrase, holes, slots):
    source_words = [s for s in phrase.source if not any(s in hole.source for hole in holes)]
    target_words = [t for t in phrase.target if not any(t in hole.target for hole in holes)]
    symbols = sorted([*source_words, *(slot.source.start for slot in slots)])
    nodes = sorted([*target_words, *(slot.top for slot in slots)])
    if not source_words or len(symbols) > (5 if slots else 7) or len(nodes) > 9:
        return None
    if len(slots) == 2 and slots[0].source.stop == slots[1].source.start:
        return None
    if not any(s in source_words for s, _ in links) and (len(source_words) > 2 or not slots):
        return None
    for hole in set(holes) - set(slots):
        if hole.head not in source_words or (hole.head, target.heads[hole.top]) not in links:
            return None
        if any(target.heads[t] in hole.target for t in phrase.target if t not in hole.target):
            return None
    slot_of = {slot.top: symbols.index(slot.source.start) for slot in slots}
    node_of = {t: nodes.index(t) for t in nodes} | {t: nodes.index(slot.top) for slot in slots for t in slot.target}
    heads = [target.heads[t] for t in nodes]
    is_loose = len({*heads} - {*node_of}) > 1 or any(head in node_of and head not in nodes for head in heads)
    bits = [1 << slot_of[t] if t in slot_of else sum(1 << symbols.index(s) for s, u in links if u == t) for t in nodes]
    forest = [
        (target.tags[t], target.labels[t], node_of.get(target.heads[t], -1), own)
        for t, own in zip(nodes, bits, strict=True)
    ]
    return (
        tuple(source.words[s] if s in source_words else "X" for s in symbols),
        tuple(f"X{slot_of[t] + 1}" if t in slot_of else target.words[t] for t in nodes),
        (tuple(forest), is_loose),
    )


def table_of(pairs, short_spans, least_count):
    """For each source side, its rules in order: target side, forest, and the scores that come from counts.
    A pair is two trees and a list of alignments, of which the first is as given."""
    seen_in = defaultdict(set)
    variants = defaultdict(Counter)
    given = set()
    intact = set()
    for number, (source, target, alignments) in enumerate(pairs):
        for links, weight in zip(alignments, (2, 1), strict=False):
            for *sides, variant, has_no_holes in instances(source, target, links, short_spans):
                rule = tuple(sides)
                seen_in[rule].add(number)
                variants[rule][variant] += weight
                given |= {rule} if weight == 2 else set()
                intact |= {rule} if has_no_holes else set()
    of_source = Counter()
    of_target = Counter()
    reliable = defaultdict(list)
    for rule, numbers in seen_in.items():
        of_source[rule[0]] += len(numbers)
        of_target[rule[1]] += len(numbers)
        if rule in intact or len(numbers) >= least_count:
            reliable[rule[0]].append(rule)
    table = defaultdict(list)
    for source, rules in reliable.items():
        best = sorted(rules, key=lambda rule: (-len(seen_in[rule]), of_target[rule[1]]))[:30]
        for rule in filter(best.__contains__, rules):
            count = len(seen_in[rule])
            forest, is_loose = variants[rule].most_common(1)[0][0]
            scores = {
                "forward": math.log((count - 0.5) / of_source[source]),
                "backward": math.log((count - 0.5) / of_target[rule[1]]),
                "once": count == 1,
                "twice": count == 2,
                "soft": rule not in given,
                "loose": is_loose,
            }
            table[source].append((rule[1], forest, scores))
    return table

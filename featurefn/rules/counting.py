"""Counting the rules of a corpus that has more of them than memory holds.

Chunks of the corpus deal their rules into buckets on disk. A bucket is a range of source sides, so it can be counted
alone, and buckets come in the order of the table. Sides are known by 64-bit hashes, until a second pass over the
corpus finds the trees of the rules worth keeping.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cython_ext.containers.rows import distinct
from cython_ext.rules.extraction import INTACT, STRICT, Extraction
from cython_ext.rules.spans import find_spans
from featurefn.arrays import Array, Ints, commonest, offsets_of, ranks_within, take_ragged
from featurefn.features import SLOT
from featurefn.io.shards import Buckets, Dealt, Shards, deal
from featurefn.rules.table import label_keys, parent_tags
from featurefn.runtime.cluster import Mapper
from featurefn.runtime.progress import progress
from featurefn.runtime.threads import map_ordered
from featurefn.trees import Links, ParallelTrees

PER_SOURCE = 30  # target sides kept
CHUNK = 1000  # sentence pairs
BUCKET = 2_000_000  # sightings: each is a rule in one sentence

_SAMPLE = 300  # pairs, at the least, that choose the buckets' ranges
_LABELS = np.dtype([("key", np.int64), ("label", np.int32), ("count", np.int32)])


@dataclass(frozen=True)
class Rules:
    sources: Ints  # [n, LONGEST_SOURCE], padded with -1
    offsets: Ints
    symbols: Ints  # [rows, 5]: word, tag, label, head, links
    counts: Array  # [n, 5]: of the rule, its source, its target; seen strictly; loose

    def take(self, rules: Array) -> Rules:
        offsets, rows = take_ragged(self.offsets, rules)
        return Rules(self.sources.take(rules, 0), offsets, self.symbols.take(rows, 0), self.counts.take(rules, 0))


class _Chunk(NamedTuple):
    pairs: ParallelTrees
    alignments: list[Links]
    short_spans: int
    first: int  # the number of its first pair

    def extracted(self, extraction: Extraction) -> Ints:
        source = self.pairs.source
        spans = [find_spans(heads, self.short_spans) for heads in np.split(source.heads, source.offsets[1:-1])]
        return extraction.add(
            source, self.pairs.target, self.alignments, offsets_of([*map(len, spans)]), np.vstack(spans)
        )


def _sight(bounds: Array, chunk: _Chunk) -> tuple[Dealt, Array]:
    """The chunk's sightings, and how often it has each label for the root of a cell's translation."""
    extraction, (source, target) = Extraction(), (chunk.pairs.source, chunk.pairs.target)
    roots, translated = chunk.extracted(extraction).T
    keys = label_keys(source.labels[roots], parent_tags(source, source.tags)[roots], target.tags[translated])
    first, kinds = distinct(np.column_stack([keys.view(np.int32).reshape(-1, 2), target.labels[translated]]))
    labels = np.rec.fromarrays([keys[first], target.labels[translated[first]], np.bincount(kinds)], _LABELS)
    sightings, order = extraction.sightings()
    return deal(sightings, bounds.searchsorted(order, "right"), len(bounds) + 1), labels


def _find_variants(firsts: Ints, task: tuple[_Chunk, Ints]) -> Dealt:
    """`task` has the number of each sighting's candidate, or -1; `firsts` has that of each bucket's first."""
    chunk, extraction = task[0], Extraction(task[1])
    chunk.extracted(extraction)
    variants = extraction.variants()
    variants["pair"] += chunk.first
    return deal(variants, firsts.searchsorted(variants["rule"], "right") - 1, len(firsts) - 1)


def _candidates(sightings: Ints, least_count: int) -> tuple[Ints, Ints, Ints]:
    """Of a bucket: each sighting's candidate, or -1; each rule's target, count and candidate; and each candidate's
    source, count, source's count, and whether it was seen strictly. Rules tied for a source's last place are all
    candidates."""
    first, rule = distinct(sightings[:, :4])
    source, count = distinct(sightings[first, :2])[1], np.bincount(rule)
    is_kept, is_strict = count >= least_count, np.zeros(len(count), bool)
    is_kept[rule[sightings[:, 4] & INTACT > 0]] = is_strict[rule[sightings[:, 4] & STRICT > 0]] = True
    kept = np.flatnonzero(is_kept)
    keys = (source[kept].astype(np.int64) << 32) - count[kept]
    order = np.argsort(keys)
    kept = np.sort(kept[order[ranks_within(source[kept[order]]) - ranks_within(keys[order]) < PER_SOURCE]])
    numbers = np.full(len(count), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    counts: list[Array] = [source[kept], count[kept], np.bincount(source, count)[source[kept]], is_strict[kept]]
    targets = np.column_stack([sightings[first, 2:4], count.astype(np.int32), numbers])
    return numbers[rule], targets, np.column_stack(counts).astype(np.int32)


def _spelt(pairs: ParallelTrees, variants: Array, counts: Array) -> Rules:
    """A variant names its words by their places in a pair that has it."""
    source, target, places = pairs.source, pairs.target, variants["source"]
    words = source.words[source.offsets[variants["pair"], None] + places.clip(0)]
    sources = np.where(places >= 0, words, np.where(places == -1, np.int32(-1), np.int32(SLOT)))
    is_used = variants["target"] != -1
    lengths, places = is_used.sum(axis=1), variants["target"][is_used]
    rows = target.offsets[variants["pair"]].repeat(lengths) + np.maximum(places, -2 - places)
    symbols = [np.where(places < 0, np.int32(SLOT), target.words[rows]), target.tags[rows], target.labels[rows]]
    symbols += [variants["heads"][is_used], variants["links"][is_used]]
    return Rules(sources, offsets_of(lengths), np.column_stack(symbols), np.column_stack([counts, variants["loose"]]))


class Counter:
    """Counts when it is made. `bounds` are the order keys at which buckets after the first start; `labels` are rows of
    a label key, a label and a count. `mapper` runs the passes over the corpus."""

    def __init__(
        self,
        pairs: ParallelTrees,
        alignments: list[Links],
        short_spans: int,
        least_count: int,
        folder: Path,
        mapper: Mapper,
        threads: int | None,
    ) -> None:
        self._pairs, self._alignments, self._short_spans = pairs, alignments, short_spans
        self._folder, self._map = folder, partial(map_ordered, threads=threads, ahead=1)
        self._starts = range(0, len(pairs), CHUNK)
        self.bounds = self._find_bounds()
        self.buckets = range(len(self.bounds) + 1)
        sightings, sizes, labels = Buckets(folder), [], []
        for dealt, own in mapper(partial(_sight, self.bounds), self._chunks("finding rules")):
            sightings.append(dealt)
            sizes.append(len(dealt.rows))
            labels.append(own)
        self.labels = np.concatenate(labels)
        chosen, targets = self._count_sources(sightings, least_count)
        self._of_targets = self._count_targets(targets)
        self._variants, self._firsts = Buckets(folder), offsets_of(self._counts.sizes)
        chunks = enumerate(self._chunks("choosing their trees"))
        tasks = ((chunk, self._numbers(chosen, index, sizes[index])) for index, chunk in chunks)
        for dealt in mapper(partial(_find_variants, self._firsts), tasks):
            self._variants.append(dealt)

    def _chunk(self, rows: Array) -> _Chunk:
        """Without its strings, which workers do not need."""
        own = self._pairs.take(rows)
        bare = ParallelTrees(own.source.unchecked(symbols=None), own.target.unchecked(symbols=None), own.links)
        return _Chunk(bare, [links.take(rows) for links in self._alignments], self._short_spans, int(rows[0]))

    def _chunks(self, label: str) -> Iterator[_Chunk]:
        for start in progress(self._starts, label):
            yield self._chunk(np.arange(start, min(start + CHUNK, len(self._pairs))))

    def _find_bounds(self) -> Array:
        n, extraction = len(self._pairs), Extraction()
        sample = np.linspace(0, n - 1, min(n, max(_SAMPLE, n // CHUNK))).astype(np.int32)
        self._chunk(sample).extracted(extraction)
        step = max(BUCKET * len(sample) // n, 1)
        return np.unique(np.sort(extraction.sightings()[1])[step::step])

    def _count_sources(self, sightings: Buckets, least_count: int) -> tuple[Buckets, Buckets]:
        """For each chunk, rows of a sighting and its candidate; and the rules, dealt anew by their targets."""

        def count(bucket: int) -> tuple[Dealt, Dealt, Ints]:
            rows, chunks = sightings[bucket]
            numbers, rules, counts = _candidates(rows, least_count)
            kept, n = np.flatnonzero(numbers >= 0), len(self.buckets)
            chosen = deal(np.column_stack([rows[kept, 4] >> 2, numbers[kept]]), chunks[kept], len(self._starts))
            return chosen, deal(rules, rules[:, 1] % n, n), counts

        chosen, targets, self._counts = Buckets(self._folder), Buckets(self._folder), Shards(self._folder)
        for own, rules, counts in self._map(count, progress(self.buckets, "counting rules")):
            chosen.append(own)
            targets.append(rules)
            self._counts.append(counts)
        sightings.close()
        return chosen, targets

    def _count_targets(self, targets: Buckets) -> Buckets:
        """For each bucket, rows of a candidate and its target's count."""

        def count(bucket: int) -> Dealt:
            rules, buckets = targets[bucket]
            target, kept = distinct(rules[:, :2])[1], np.flatnonzero(rules[:, 3] >= 0)
            totals = np.bincount(target, rules[:, 2])[target[kept]].clip(max=2**31 - 1).astype(np.int32)
            return deal(np.column_stack([rules[kept, 3], totals]), buckets[kept], len(self.buckets))

        totals = Buckets(self._folder)
        for dealt in self._map(count, progress(self.buckets, "counting their targets")):
            totals.append(dealt)
        targets.close()
        return totals

    def _numbers(self, chosen: Buckets, chunk: int, size: int) -> Ints:
        numbers, (rows, buckets) = np.full(size, -1, np.int32), chosen[chunk]
        numbers[rows[:, 0]] = self._firsts[buckets] + rows[:, 1]
        return numbers

    def close(self) -> None:
        """Gives back its room on disk."""
        for store in self._counts, self._of_targets, self._variants:
            store.close()

    def rules(self, bucket: int) -> Rules:
        """Those worth keeping, each in its commonest variant, in the order in which the corpus has them."""
        source, count, of_source, strict = self._counts[bucket].T
        totals, of_target = self._of_targets[bucket][0], np.empty_like(count)
        of_target[totals[:, 0]] = totals[:, 1]
        order = np.lexsort((of_target, -count, source))
        kept = np.sort(order[ranks_within(source[order]) < PER_SOURCE])
        variants = self._variants[bucket][0]
        first, kinds = distinct(np.column_stack([variants["rule"], variants["hash"]]))
        weights = np.bincount(kinds, variants["weight"])
        best = first[commonest(variants["rule"][first], np.arange(len(first)), weights)[1]]
        counts = np.column_stack([count, of_source, of_target, strict])
        return _spelt(self._pairs, variants.take(best[kept]), counts[kept])

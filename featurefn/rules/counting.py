"""Counting the rules of a corpus that has more of them than memory holds.

1. `find_rules` goes through the corpus in chunks, and writes each occurrence of a source side to a bucket on disk.
   A bucket is a range of source sides, so it can be counted alone, and buckets come in the table's order.
2. `count_sources` counts each bucket's rules, and keeps the candidates for the table.
3. `count_targets` counts the candidates' target sides among those of all rules, in buckets of their hashes.

Nothing on disk holds words: a rule is a place in the corpus, until the table is written.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cython_ext.containers.partitioning import hash_buckets
from cython_ext.containers.rows import distinct
from cython_ext.rules import counting, sorting
from cython_ext.rules.corpus import Corpus
from cython_ext.rules.extraction import LARGEST_CHUNK, find_occurrences
from featurefn.arrays import Array, Flags, Ints, take_ragged
from featurefn.io.shards import Buckets, Partition, Shards, partition
from featurefn.rules.table import label_keys, parent_tags
from featurefn.runtime.cluster import Mapper
from featurefn.runtime.progress import progress
from featurefn.trees import ParallelTrees

CHUNK = 12_000  # source words
BUCKET = 250_000  # occurrences, unless that makes too many buckets

_MOST_BUCKETS = 1000  # each is read from every chunk
_PER_TARGET_BUCKET = 4  # buckets of source sides, for each bucket of target sides
_SAMPLE = 300  # pairs, at the least, that choose the buckets' ranges
_LABELS = np.dtype([("key", np.int64), ("label", np.int32), ("count", np.int32)])


@dataclass(frozen=True)
class Chunk:
    """Some pairs, with all that is needed to find their rules."""

    pairs: ParallelTrees
    is_firm: Flags | None  # for each link; None if soft links are not told apart
    short_spans: int

    def take(self, numbers: Array) -> Chunk:
        """Without the strings, which workers do not need."""
        pairs = self.pairs.take(numbers)
        source = pairs.source.unchecked(symbols=None)
        target = pairs.target.unchecked(symbols=None)
        _, links = take_ragged(self.pairs.links.offsets, numbers)
        is_firm = None if self.is_firm is None else self.is_firm[links]
        return Chunk(ParallelTrees(source, target, pairs.links), is_firm, self.short_spans)

    def corpus(self) -> Corpus:
        return Corpus(self.pairs, self.is_firm)


@dataclass(frozen=True)
class Occurrences:
    """Those of a whole corpus. They wait on disk, packed, and refer to phrase pairs that are held in memory."""

    packed: Buckets
    first_pairs: Ints  # of the chunks, which are the parts of a bucket
    phrases: Array
    phrase_offsets: Array  # cut them into pairs

    def take(self, corpus: Corpus, bucket: int) -> Array:
        rows, cuts = self.packed.take(bucket)
        return sorting.unpack_occurrences(corpus, rows, cuts, self.first_pairs, self.phrases, self.phrase_offsets)


class Candidates(NamedTuple):
    """A bucket's rules that the table may keep."""

    rules: Array
    target_counts: Ints


class _Found(NamedTuple):
    occurrences: Partition
    phrases: Array
    n_phrases: Array  # of each pair
    labels: Array


class _Counted(NamedTuple):
    candidates: Array
    wanted_targets: Partition  # the hashes of their target sides
    wanted_order: Ints  # the candidate of each of those
    seen_targets: Partition


def _label_counts(pairs: ParallelTrees, roots: Array) -> Array:
    """How often each label is that of the root of a span's translation, by `label_keys`."""
    source = pairs.source
    target = pairs.target
    head_tags = parent_tags(source, source.tags)
    keys = label_keys(source.labels[roots["source"]], head_tags[roots["source"]], target.tags[roots["target"]])
    labels = target.labels[roots["target"]]
    first, kinds = distinct(np.column_stack([keys.view(np.int32).reshape(-1, 2), labels]))
    return np.rec.fromarrays([keys[first], labels[first], np.bincount(kinds, roots["count"])], _LABELS)


def _find_in_chunk(bounds: Array, chunk: Chunk) -> _Found:
    corpus = chunk.corpus()
    packed, phrases, phrase_offsets, roots = find_occurrences(corpus, chunk.short_spans)
    buckets = sorting.find_buckets(bounds, sorting.order_keys(corpus, packed, phrases, phrase_offsets))
    return _Found(
        occurrences=partition(packed, buckets, len(bounds) + 1),
        phrases=phrases,
        n_phrases=np.diff(phrase_offsets),
        labels=_label_counts(chunk.pairs, roots),
    )


def _cut(whole: Chunk) -> list[Array]:
    """The numbers of the pairs of each chunk."""
    offsets = whole.pairs.source.offsets
    chunks = []
    start = 0
    while start < len(whole.pairs):
        end = min(int(offsets.searchsorted(offsets[start] + CHUNK)), start + LARGEST_CHUNK, len(whole.pairs))
        chunks.append(np.arange(start, end, dtype=np.int32))
        start = end
    return chunks


def _choose_bounds(whole: Chunk) -> Array:
    """The order keys at which the buckets after the first start, from a sample of the pairs."""
    n_pairs = len(whole.pairs)
    size = min(n_pairs, max(_SAMPLE, n_pairs // 1000))
    sample = whole.take(np.linspace(0, n_pairs - 1, size).astype(np.int32))
    keys = []
    for numbers in _cut(sample):
        corpus = sample.take(numbers).corpus()
        packed, phrases, phrase_offsets, _ = find_occurrences(corpus, whole.short_spans)
        keys.append(sorting.order_keys(corpus, packed, phrases, phrase_offsets))
    ordered = np.sort(np.concatenate(keys))
    step = max(BUCKET * size // n_pairs, len(ordered) // _MOST_BUCKETS, 1)
    return np.unique(ordered[step::step])


class Counter:
    """Call its three steps in order, and then `candidates` once for each of its `buckets`."""

    def __init__(self, whole: Chunk, folder: Path, on_threads: Mapper) -> None:
        self.corpus = whole.corpus()
        self.bounds = _choose_bounds(whole)
        self.buckets = range(len(self.bounds) + 1)
        self._n_target_buckets = -(-len(self.buckets) // _PER_TARGET_BUCKET)
        self._whole = whole
        self._folder = folder
        self._on_threads = on_threads
        self._candidates = Shards(folder)
        self._wanted_order = Shards(folder)
        self._wanted_targets = Buckets(self._n_target_buckets, folder)
        self._seen_targets = Buckets(self._n_target_buckets, folder)
        self._target_counts = Buckets(len(self.buckets), folder)

    def find_rules(self, mapper: Mapper) -> tuple[Occurrences, Array]:
        """Also returns rows of a `key` from `label_keys`, a `label` and a `count`, which are not yet added up."""
        chunks = _cut(self._whole)
        packed = Buckets(len(self.buckets), self._folder)
        phrases = Shards(self._folder)  # joining them in memory would take twice their room
        n_phrases = []
        labels = []
        tasks = map(self._whole.take, progress(chunks, "finding rules"))
        for found in mapper(partial(_find_in_chunk, self.bounds), tasks):
            packed.append(found.occurrences)
            phrases.append(found.phrases)
            n_phrases.append(found.n_phrases)
            labels.append(found.labels)
        occurrences = Occurrences(
            packed=packed,
            first_pairs=np.array([numbers[0] for numbers in chunks]),
            phrases=phrases.joined(),
            phrase_offsets=np.cumulative_sum(np.concatenate(n_phrases), include_initial=True),
        )
        phrases.close()
        return occurrences, np.concatenate(labels)

    def count_sources(self, occurrences: Occurrences, least_count: int) -> None:
        count = partial(self._count_bucket, occurrences, least_count)
        for counted in self._on_threads(count, progress(self.buckets, "counting rules")):
            self._candidates.append(counted.candidates)
            self._wanted_order.append(counted.wanted_order)
            self._wanted_targets.append(counted.wanted_targets)
            self._seen_targets.append(counted.seen_targets)

    def _count_bucket(self, occurrences: Occurrences, least_count: int, bucket: int) -> _Counted:
        rows = occurrences.take(self.corpus, bucket)
        rows, offsets = partition(rows, *sorting.number_sources(self.corpus, rows))
        candidates, wanted, seen = counting.count_rules(self.corpus, rows, offsets, least_count)
        n_buckets = self._n_target_buckets
        order = partition(np.arange(len(wanted), dtype=np.int32), hash_buckets(wanted, n_buckets), n_buckets)
        return _Counted(
            candidates=candidates,
            wanted_targets=Partition(wanted[order.rows], order.offsets),
            wanted_order=order.rows,
            seen_targets=partition(seen, hash_buckets(seen, n_buckets), n_buckets),
        )

    def count_targets(self) -> None:
        def count(bucket: int) -> Partition:
            wanted = self._wanted_targets.take(bucket)  # its parts are the buckets of source sides
            seen = self._seen_targets.take(bucket)
            return Partition(counting.count_targets(wanted.rows, seen.rows), wanted.offsets)

        for counts in self._on_threads(count, progress(range(self._n_target_buckets), "counting their targets")):
            self._target_counts.append(counts)

    def candidates(self, bucket: int) -> Candidates:
        rules = self._candidates[bucket]
        target_counts = np.empty(len(rules), np.int32)
        target_counts[self._wanted_order[bucket]] = self._target_counts.take(bucket).rows
        return Candidates(rules, target_counts)

    def close(self) -> None:
        """Gives back the room on disk that it still has."""
        self._candidates.close()
        self._wanted_order.close()

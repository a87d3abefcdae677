"""Counting rules, a chunk of the corpus at a time. Across chunks, a rule's sides are known by 64-bit hashes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cython_ext.extraction import LONGEST_SOURCE, Extraction
from cython_ext.rows import distinct
from featurefn.arrays import Array, Flags, Ints, offsets_of, owners, ranks_within, take_ragged
from featurefn.cluster import Mapper
from featurefn.decoder.cells import END, START, find_cells
from featurefn.progress import progress
from featurefn.trees import Links, ParallelTrees

PER_SOURCE = 30  # target sides kept
CHUNK = 2000  # sentence pairs


@dataclass(frozen=True)
class Rules:
    sources: Ints  # [n, LONGEST_SOURCE], padded with -1
    offsets: Ints
    symbols: Ints  # [rows, 5]: word, tag, label, head, links
    counts: Array  # [n, 5]: of the rule, its source, its target; seen strictly; loose

    def take(self, rules: Array) -> "Rules":
        offsets, rows = take_ragged(self.offsets, rules)
        return Rules(self.sources[rules], offsets, self.symbols[rows], self.counts[rules])


class _Chunk(NamedTuple):
    pairs: ParallelTrees
    alignments: list[Links]
    short_spans: int
    chosen: Flags | None = None  # among its own rules, in the order that counting found them

    def extracted(self) -> tuple[Extraction, Ints]:
        source, extraction = self.pairs.source, Extraction(self.chosen)
        found = [find_cells(heads, self.short_spans) for heads in np.split(source.heads, source.offsets[1:-1])]
        offsets, cells = offsets_of([len(cells) for cells in found]), np.concatenate(found)
        cells = cells[np.lexsort((cells[:, END], cells[:, START], owners(offsets)))]
        return extraction, extraction.add(source, self.pairs.target, self.alignments, offsets, cells)


def _count(chunk: _Chunk) -> list[Array]:
    """Each rule's two hashes and count, whether it was seen strictly and intact; and the rows of cells' roots."""
    extraction, roots = chunk.extracted()
    hashes, (count, strict, intact) = extraction.rules.columns()[1].reshape(-1, 4), extraction.counted().T
    return [hashes[:, :2].copy(), hashes[:, 2:].copy(), count.astype(np.int16), strict > 0, intact > 0, roots]


def _variants(chunk: _Chunk) -> list[Array]:
    """Each variant's rule among the chosen, hash, weight, looseness, source, number of symbols, and symbols."""
    assert chunk.chosen is not None
    extraction, _ = chunk.extracted()
    offsets, values = extraction.variants.columns()
    places = offsets[:-1, None] + np.arange(2 + LONGEST_SOURCE)
    header, symbols = values[places], np.delete(values, places).reshape(-1, 5)
    rule, lengths = chunk.chosen.cumsum(dtype=np.int32)[header[:, 0]] - 1, (np.diff(offsets) - header.shape[1]) // 5
    return [
        rule,
        extraction.variants.hashes(),
        extraction.variants_counted(),
        header[:, 1],
        header[:, 2:],
        lengths,
        symbols,
    ]


def _joined(parts: Iterable[list[Array]]) -> tuple[list[Ints], list[Array]]:
    """For each column, the offsets of the parts in it, and the whole."""
    columns = list(map(list, zip(*parts, strict=True)))
    offsets = [offsets_of([len(part) for part in column]) for column in columns]
    return offsets, [np.concatenate(columns.pop(0)) for _ in offsets]


def _choose(columns: list[Array], least_count: int) -> tuple[Ints, Array]:
    """For each rule of each chunk, its number among those worth keeping, or -1; and the counts of those."""
    source, target = distinct(columns.pop(0))[1], distinct(columns.pop(0))[1]
    counts, strict, intact = columns
    first, rule = distinct(np.column_stack([source, target]))
    count, source, target = np.bincount(rule, counts).astype(np.int32), source[first], target[first]
    is_kept = count >= least_count
    is_kept[rule[intact]] = True
    kept = np.flatnonzero(is_kept)
    totals = [np.bincount(side, count)[side[kept]] for side in (source, target)]
    order = np.lexsort((totals[1], -count[kept], source[kept]))
    best = np.sort(order[ranks_within(source[kept[order]]) < PER_SOURCE])
    numbers, was_strict = np.full(len(count), -1, np.int32), np.zeros(len(count), bool)
    numbers[kept[best]], was_strict[rule[strict]] = np.arange(len(best)), True
    found: list[Array] = [count[kept[best]], totals[0][best], totals[1][best], was_strict[kept[best]]]
    return numbers[rule], np.column_stack(found).astype(np.int32)


def count_rules(
    pairs: ParallelTrees, alignments: list[Links], short_spans: int, least_count: int, mapper: Mapper
) -> tuple[Rules, Ints]:
    """The rules worth keeping, each in its commonest variant, and the source and target rows of cells' roots."""
    starts = np.arange(0, len(pairs), CHUNK)
    # Workers need no strings.
    bare = ParallelTrees(pairs.source.unchecked(symbols=None), pairs.target.unchecked(symbols=None), pairs.links)

    def chunks(label: str) -> Iterator[_Chunk]:
        for start in progress(starts.tolist(), label):
            rows = np.arange(start, min(start + CHUNK, len(pairs)))
            yield _Chunk(bare.take(rows), [links.take(rows) for links in alignments], short_spans)

    offsets, columns = _joined(mapper(_count, chunks("counting rules")))
    first_rows = np.column_stack([pairs.source.offsets[starts], pairs.target.offsets[starts]])
    roots = columns.pop() + first_rows[owners(offsets[-1])]
    numbers, counts = _choose(columns, least_count)
    own = np.split(numbers, offsets[0][1:-1])

    again = (chunk._replace(chosen=ids >= 0) for chunk, ids in zip(chunks("choosing their trees"), own, strict=True))
    parts = ([ids[ids >= 0][rule], *rest] for ids, (rule, *rest) in zip(own, mapper(_variants, again), strict=True))
    rule, hashes, weights, loose, sources, lengths, symbols = _joined(parts)[1]
    first, variant = distinct(np.column_stack([rule, hashes]))
    order = first[np.lexsort((-np.bincount(variant, weights), rule[first]))]
    best = order[ranks_within(rule[order]) == 0]
    cuts, rows = take_ragged(offsets_of(lengths), best)
    return Rules(sources[best], cuts, symbols[rows], np.column_stack([counts, loose[best]])), roots

"""From aligned trees to a rule table."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cython_ext.rules.extraction import LONGEST_SENTENCE, LONGEST_SOURCE, word_keys
from featurefn.arrays import Array, Ints, commonest, join_offsets, offsets_of
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import pack_strings, save_model
from featurefn.io.shards import Shards
from featurefn.rules.counting import Counter, Rules
from featurefn.rules.scores import score_rules
from featurefn.rules.table import TARGET_COLUMNS, RuleTable
from featurefn.runtime.cluster import Mapper
from featurefn.runtime.progress import progress
from featurefn.runtime.threads import map_ordered
from featurefn.trees import ParallelTrees, Trees
from featurefn.trees.lexicon import Lexicon

log = logging.getLogger(__name__)

_SCORED = 20_000  # rules at a time


@dataclass(frozen=True)
class ExtractionSettings:
    short_spans: int = 4  # spans of up to this many words are cells, whatever the tree says
    soft_links: bool = True
    least_count: int = 2  # of sentences, for a rule that has something cut out


def _word_rules(lexicon: Lexicon, target: Trees) -> Rules:
    """For each linked word, a rule for its commonest link."""
    words, links = commonest(lexicon.source, lexicon.target)
    rows, n = lexicon.target_rows[links], len(words)
    sources = np.column_stack([words, np.full((n, LONGEST_SOURCE - 1), -1)])
    symbols = np.column_stack([target.words[rows], target.tags[rows], target.labels[rows], np.tile([-1, 1], (n, 1))])
    totals = np.bincount(lexicon.source)[words], np.bincount(target.words)[symbols[:, 0]]
    counts = np.column_stack([np.ones(n), *totals, np.zeros((n, 2))])
    return Rules(sources.astype(np.int32), offsets_of(np.ones(n)), symbols.astype(np.int32), counts.astype(np.int32))


def _columns(rules: Rules, word_rules: Rules, lexicon: Lexicon) -> tuple[dict[str, Array], Ints]:
    """A bucket's stretch of the table, whose offsets count from 0 and lack the 0; and its distinct sources, each with
    its number of rules. A word that never translates on its own gets its rule from `word_rules`."""
    alone = rules.sources[rules.sources[:, 1] < 0, 0]
    extra = word_rules.take(np.flatnonzero(~np.isin(word_rules.sources[:, 0], alone)))
    sources = np.vstack([rules.sources, extra.sources])
    rules = Rules(
        sources,
        join_offsets([rules.offsets, extra.offsets]),
        np.vstack([rules.symbols, extra.symbols]),
        np.vstack([rules.counts, extra.counts]),
    ).take(np.lexsort((*sources.T[::-1], (sources >= 0).sum(axis=1))))
    parts = np.array_split(np.arange(len(sources)), len(sources) // _SCORED + 1)
    columns: dict[str, Array] = {
        **dict(zip(TARGET_COLUMNS, rules.symbols.T, strict=False)),
        "offsets": rules.offsets[1:],
        "aligned": rules.symbols[:, 4].astype(np.uint8),
        "scores": np.vstack([score_rules(rules.take(part), lexicon) for part in parts]),
    }
    firsts = np.flatnonzero(np.diff(rules.sources, axis=0, prepend=np.int32(-2)).any(axis=1))
    return columns, np.column_stack([rules.sources[firsts], np.diff(firsts, append=len(sources)).astype(np.int32)])


def _steps(nodes: Ints, symbols: Ints) -> Array:
    return np.asarray((nodes.astype(np.int64) << 32 | symbols)[symbols >= 0])


def _distinct(keys: Array) -> Array:
    """For keys that are sorted in long runs, many times faster than np.unique."""
    keys.sort(kind="stable")
    return np.asarray(keys[np.diff(keys, prepend=-1) > 0])


def _trie(sources: Shards) -> dict[str, Array]:
    """From distinct sources in the table's order, each with its number of rules. They are read once per level."""
    nodes = [np.zeros(size, np.int32) for size in sources.sizes]  # that each has reached, within its level
    branches, symbols, counts = [np.ones(1, np.int32)], [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
    for level in range(LONGEST_SOURCE):
        kinds = _distinct(
            np.concatenate([_distinct(_steps(own, part[:, level])) for own, part in zip(nodes, sources, strict=True)])
        )
        branches.append(np.bincount(kinds >> 32, minlength=len(symbols[-1])).astype(np.int32))
        symbols.append(kinds.astype(np.int32))
        counts.append(np.zeros(len(kinds), np.int32))
        for own, part in zip(nodes, sources, strict=True):
            own[part[:, level] >= 0] = kinds.searchsorted(_steps(own, part[:, level]))
            ending = (part[:, :-1] >= 0).sum(axis=1) == level + 1
            counts[-1][own[ending]] = part[ending, -1]
    return {
        "branches": np.concatenate([*branches, np.zeros_like(symbols[-1])]).cumsum(dtype=np.int32),
        "branch_symbols": np.concatenate(symbols),
        "rule_offsets": offsets_of(np.concatenate(counts)),
    }


def _usable(pairs: ParallelTrees) -> ParallelTrees:
    is_short = np.maximum(pairs.source.lengths, pairs.target.lengths) <= LONGEST_SENTENCE
    pairs = pairs if is_short.all() else pairs.take(np.flatnonzero(is_short))
    if not len(pairs.links.source):
        raise InputError(f"no pair of up to {LONGEST_SENTENCE} words has a link; give an aligned corpus")
    if not pairs.target.labels.all():
        raise InputError("a target tree has glue or a node with two words; give plain dependency trees")
    return ParallelTrees(pairs.source.projective(), pairs.target.projective(), pairs.links)


def extract_rules(
    pairs: ParallelTrees,
    path: PathLike,
    settings: ExtractionSettings | None = None,
    mapper: Mapper | None = None,
    threads: int | None = None,
) -> None:
    """Writes a `RuleTable`, and its work in progress beside it. `mapper` runs the chunks of the corpus, in place of
    threads; neither changes the result."""
    settings, pairs, folder = settings or ExtractionSettings(), _usable(pairs), Path(path).resolve().parent
    lexicon, target, on_threads = Lexicon(pairs), pairs.target, partial(map_ordered, threads=threads, ahead=1)
    alignments = [pairs.links, *[lexicon.firm_links()] * settings.soft_links]
    counter = Counter(
        pairs, alignments, settings.short_spans, settings.least_count, folder, mapper or on_threads, threads
    )
    columns, sources = defaultdict[str, Shards](lambda: Shards(folder)), Shards(folder)
    columns["offsets"].append(np.zeros(1, np.int32))
    word_rules = _word_rules(lexicon, target)
    homes = counter.bounds.searchsorted(word_keys(word_rules.sources[:, 0].copy()), "right")

    def stretch(bucket: int) -> tuple[dict[str, Array], Ints]:
        return _columns(counter.rules(bucket), word_rules.take(np.flatnonzero(homes == bucket)), lexicon)

    for own, own_sources in on_threads(stretch, progress(counter.buckets, "scoring rules")):
        if (start := sum(columns["words"].sizes)) + len(own["words"]) >> 31:
            raise InputError("these pairs give more rules than a table holds; train on fewer")
        sources.append(own_sources)
        for name, column in (own | {"offsets": own["offsets"] + start}).items():
            columns[name].append(column)
    keys, examples = commonest(counter.labels["key"], counter.labels["label"], counter.labels["count"])
    arrays = _trie(sources) | {"label_keys": keys, "label_values": counter.labels["label"][examples]}
    arrays |= {f"{side}_symbols": pack_strings(getattr(pairs, side).symbols.strings) for side in ("source", "target")}
    counter.close()
    counts = np.bincount(target.words)[target.words]
    rarest = counts == counts.min()  # an unknown word is most like these
    unknown = {name: int(np.bincount(getattr(target, name)[rarest]).argmax()) for name in ("tags", "labels")}
    save_model(path, RuleTable.kind, {"short_spans": settings.short_spans, "unknown": unknown}, {**arrays, **columns})
    log.info("%d rules", columns["scores"].shape[0])

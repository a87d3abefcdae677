"""From aligned trees to a rule table."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cython_ext.rules.columns import write_columns
from cython_ext.rules.corpus import LONGEST_SENTENCE
from cython_ext.rules.counting import word_candidates
from cython_ext.rules.extraction import LONGEST_SOURCE
from cython_ext.rules.scores import WordTable
from cython_ext.rules.sorting import find_buckets, word_keys
from cython_ext.rules.trie import build_trie
from featurefn.arrays import Array, commonest
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import pack_strings, save_model
from featurefn.io.shards import ReadOnce
from featurefn.rules.counting import Candidates, Chunk, Counter
from featurefn.rules.table import RuleTable
from featurefn.runtime.cluster import Mapper
from featurefn.runtime.progress import progress
from featurefn.runtime.threads import map_ordered
from featurefn.trees import ParallelTrees, Trees
from featurefn.trees.lexicon import Lexicon

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExtractionSettings:
    short_spans: int = 4  # any run of up to this many words is a span, whatever the tree says
    soft_links: bool = True  # rules are also extracted without the doubtful links of function words
    least_count: int = 2  # of sentences, for a rule that has something cut out


def _usable(pairs: ParallelTrees) -> ParallelTrees:
    is_short = np.maximum(pairs.source.lengths, pairs.target.lengths) <= LONGEST_SENTENCE
    pairs = pairs if is_short.all() else pairs.take(np.flatnonzero(is_short))
    if not len(pairs.links.source):
        raise InputError(f"no pair of up to {LONGEST_SENTENCE} words has a link; give an aligned corpus")
    if not pairs.target.labels.all():
        raise InputError("a target tree has glue or a node with two words; give plain dependency trees")
    return ParallelTrees(pairs.source.projective(), pairs.target.projective(), pairs.links)


def _word_rules(pairs: ParallelTrees, lexicon: Lexicon, counter: Counter) -> list[Candidates]:
    """For each bucket, a rule for the commonest link of each of its words. The table has it if the word never
    translates on its own."""
    words, links = commonest(lexicon.source, lexicon.target)
    source_counts = np.bincount(lexicon.source)[words].astype(np.int32)
    target_counts = np.bincount(pairs.target.words)[lexicon.target[links]].astype(np.int32)
    rules = word_candidates(
        counter.corpus, pairs.links.owners[links], pairs.links.source[links], pairs.links.target[links], source_counts
    )
    buckets = find_buckets(counter.bounds, word_keys(words))
    cuts = buckets.searchsorted(counter.buckets[1:])  # the words are in order, and so are their buckets
    return list(map(Candidates, np.split(rules, cuts), np.split(target_counts, cuts), strict=True))


def _stretch(
    counter: Counter, word_table: WordTable, word_rules: list[Candidates], bucket: int
) -> tuple[dict[str, Array], Array]:
    """A bucket's stretch of the table's columns, and its source sides."""
    counted = counter.candidates(bucket)
    rules = np.concatenate([counted.rules, word_rules[bucket].rules])
    target_counts = np.concatenate([counted.target_counts, word_rules[bucket].target_counts])
    return write_columns(counter.corpus, word_table, rules, target_counts, len(counted.rules))


class _Columns:
    """The table so far, on disk. Saving it frees one column after another."""

    def __init__(self, folder: Path) -> None:
        self.arrays = defaultdict[str, ReadOnce](partial(ReadOnce, folder))
        self.arrays["offsets"].append(np.zeros(1, np.int32))
        self.sources_by_length = [ReadOnce(folder) for _ in range(LONGEST_SOURCE)]
        self._n_words = 0

    def append(self, columns: dict[str, Array], sources: Array) -> None:
        if self._n_words + len(columns["words"]) >= 2**31:
            raise InputError("these pairs give more rules than a table holds; train on fewer")
        columns["offsets"] += self._n_words
        self._n_words += len(columns["words"])
        for name, column in columns.items():
            self.arrays[name].append(column)
        lengths = (sources["symbols"] >= 0).sum(axis=1)
        cuts = lengths.searchsorted(range(2, LONGEST_SOURCE + 1))
        for shards, own in zip(self.sources_by_length, np.split(sources, cuts), strict=True):
            shards.append(own)


def _count_and_score(
    pairs: ParallelTrees, settings: ExtractionSettings, folder: Path, mapper: Mapper | None, threads: int | None
) -> tuple[_Columns, Array]:
    """The table's rules, and the counts of root labels. What they took of memory is free again for the trie."""
    on_threads = partial(map_ordered, threads=threads, ahead=1)
    lexicon = Lexicon(pairs)
    is_firm = lexicon.is_firm() if settings.soft_links else None
    counter = Counter(Chunk(pairs, is_firm, settings.short_spans), folder, on_threads)
    word_rules = _word_rules(pairs, lexicon, counter)

    occurrences, labels = counter.find_rules(mapper or on_threads)
    counter.count_sources(occurrences, settings.least_count)
    del occurrences  # with its phrase pairs
    counter.count_targets()
    columns = _Columns(folder)
    stretch = partial(_stretch, counter, WordTable(lexicon), word_rules)
    for own_columns, sources in on_threads(stretch, progress(counter.buckets, "scoring rules")):
        columns.append(own_columns, sources)
    counter.close()
    return columns, labels


def _unknown_word(target: Trees) -> dict[str, int]:
    """Its tag and label: the commonest among the rarest words."""
    counts = np.bincount(target.words)[target.words]
    is_rarest = counts == counts.min()
    return {
        "tags": int(np.bincount(target.tags[is_rarest]).argmax()),
        "labels": int(np.bincount(target.labels[is_rarest]).argmax()),
    }


def extract_rules(
    pairs: ParallelTrees,
    path: PathLike,
    settings: ExtractionSettings | None = None,
    mapper: Mapper | None = None,
    threads: int | None = None,
) -> None:
    """Writes a `RuleTable`, and its work in progress beside it. `mapper` runs the chunks of the corpus, in place of
    threads; neither changes the result."""
    settings = settings or ExtractionSettings()
    pairs = _usable(pairs)
    columns, labels = _count_and_score(pairs, settings, Path(path).resolve().parent, mapper, threads)
    label_keys, best_labels = commonest(labels["key"], labels["label"], labels["count"])
    arrays = {
        **build_trie(columns.sources_by_length),
        "label_keys": label_keys,
        "label_values": labels["label"][best_labels],
        "source_symbols": pack_strings(pairs.source.symbols.strings),
        "target_symbols": pack_strings(pairs.target.symbols.strings),
    }
    header = {"short_spans": settings.short_spans, "unknown": _unknown_word(pairs.target)}
    save_model(path, RuleTable.kind, header, {**arrays, **columns.arrays})
    log.info("%d rules", columns.arrays["scores"].shape[0])

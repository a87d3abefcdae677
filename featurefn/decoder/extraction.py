"""From aligned trees to a rule table."""

import logging
from dataclasses import dataclass

import numpy as np

from cython_ext.extraction import LONGEST_SOURCE
from featurefn.arrays import (
    Array,
    Doubles,
    Ints,
    join_offsets,
    offsets_of,
    owners,
    ranks_within,
    sum_ragged,
)
from featurefn.cluster import Mapper
from featurefn.decoder.counting import Rules, count_rules
from featurefn.decoder.table import STORED_SCORES, TARGET_COLUMNS, RuleTable, label_keys, parent_tags
from featurefn.errors import InputError
from featurefn.features import SLOT
from featurefn.modelfile import pack_strings
from featurefn.trees import ParallelTrees, Trees
from featurefn.trees.lexicon import Lexicon

log = logging.getLogger(__name__)

DISCOUNT = 0.5
_SCORED = 100_000  # rules at a time
LONGEST_SENTENCE = 100  # longer pairs give no rules: their alignments are poor, and their rules many


@dataclass(frozen=True)
class ExtractionSettings:
    short_spans: int = 4  # spans of up to this many words are cells, whatever the tree says
    soft_links: bool = True
    least_count: int = 2  # of sentences, for a rule that has something cut out


def _commonest(keys: Array, values: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and the index of an occurrence of each one's commonest value."""
    kinds, places = np.unique(keys, return_inverse=True)
    _, first, counts = np.unique(places.astype(np.int64) << 32 | values, return_index=True, return_counts=True)
    order = np.lexsort((-counts, places[first]))
    return kinds, first[order[ranks_within(places[first][order]) == 0]]


def _with_word_rules(rules: Rules, lexicon: Lexicon, target: Trees) -> Rules:
    """Gives each linked word that never translates on its own a rule for its commonest link."""
    words, links = _commonest(lexicon.source, lexicon.target)
    new = ~np.isin(words, rules.sources[rules.sources[:, 1] < 0, 0])
    rows, n = lexicon.target_rows[links[new]], int(new.sum())
    sources = np.column_stack([words[new], np.full((n, LONGEST_SOURCE - 1), -1)])
    symbols = np.column_stack([target.words[rows], target.tags[rows], target.labels[rows], np.tile([-1, 1], (n, 1))])
    counts = np.column_stack(
        [
            np.ones(n),
            np.bincount(lexicon.source)[words[new]],
            np.bincount(target.words)[symbols[:, 0]],
            np.zeros((n, 2)),
        ]
    )
    return Rules(
        np.vstack([rules.sources, sources.astype(np.int32)]),
        join_offsets([rules.offsets, offsets_of(np.ones(n))]),
        np.vstack([rules.symbols, symbols.astype(np.int32)]),
        np.vstack([rules.counts, counts.astype(np.int32)]),
    )


def _lexical_weights(rules: Rules, lexicon: Lexicon) -> dict[str, Doubles]:
    words, rule_of = rules.symbols[:, 0], owners(rules.offsets)
    bits = np.unpackbits((rules.symbols[:, 4] * (words != SLOT)).astype(np.uint8)[:, None], 1, bitorder="little")
    rows, places = np.nonzero(bits)
    sources, cells = rules.sources.ravel().clip(0), rule_of[rows] * LONGEST_SOURCE + places
    linked = lexicon.probabilities(sources[cells], words[rows])
    alone = (
        lexicon.probabilities(np.zeros_like(words), words)[0],
        lexicon.probabilities(sources, np.zeros_like(sources))[1],
    )
    sides = (
        ("lexical_forward", "inserted", words, rows, rules.offsets),
        ("lexical_backward", "deleted", sources, cells, np.arange(len(rules.offsets), dtype=np.int32) * LONGEST_SOURCE),
    )
    scores = {}
    for (weight, unlinked, symbols, ends, offsets), with_link, without in zip(sides, linked, alone, strict=True):
        n_links, is_word = np.bincount(ends, minlength=len(symbols)), symbols != SLOT
        mean = np.where(n_links, np.bincount(ends, with_link, len(symbols)) / n_links.clip(1), without)
        scores[weight] = sum_ragged(offsets, np.log(mean) * is_word)
        scores[unlinked] = sum_ragged(offsets, is_word & (n_links == 0))
    return scores


def _scores(rules: Rules, lexicon: Lexicon) -> Array:
    count, of_source, of_target, strict, loose = rules.counts.T
    is_slot = rules.symbols[:, 0] == SLOT
    slot_rules, slot_bits = owners(rules.offsets)[is_slot], rules.symbols[is_slot, 4]
    swapped = (slot_rules[1:] == slot_rules[:-1]) & (slot_bits[1:] < slot_bits[:-1])
    scores = _lexical_weights(rules, lexicon) | {
        "forward": np.log((count - DISCOUNT) / of_source),
        "backward": np.log((count - DISCOUNT) / of_target),
        "once": count == 1,
        "twice": count == 2,
        "soft": 1 - strict,
        "words": sum_ragged(rules.offsets, ~is_slot),
        "rules": np.ones(len(count)),
        "slots": sum_ragged(rules.offsets, is_slot),
        "swapped_slots": np.bincount(slot_rules[1:][swapped], minlength=len(count)),
        "loose": loose,
    }
    return np.column_stack([scores[name] for name in STORED_SCORES]).astype(np.float32)


def _trie(sources: Ints) -> tuple[dict[str, Array], Array]:
    """The trie's arrays, and each rule's node."""
    nodes, parents, symbols = np.zeros(len(sources), np.int64), [np.array([-1])], [np.array([0])]
    for column in sources.T:
        longer, known = column >= 0, sum(map(len, parents))
        keys, places = np.unique(nodes[longer] << 32 | column[longer], return_inverse=True)
        nodes[longer] = known + places
        parents.append(keys >> 32)
        symbols.append(keys & 0xFFFFFFFF)
    parent = np.concatenate(parents)
    arrays = {
        "branches": np.searchsorted(parent, np.arange(len(parent) + 1)),
        "branch_symbols": np.concatenate(symbols),
        "rule_offsets": offsets_of(np.bincount(nodes, minlength=len(parent))),
    }
    return {name: array.astype(np.int32) for name, array in arrays.items()}, nodes


def extract_rules(pairs: ParallelTrees, settings: ExtractionSettings | None = None, mapper: Mapper = map) -> RuleTable:
    """`mapper` runs the chunks of the corpus, and does not change the result."""
    settings = settings or ExtractionSettings()
    pairs = pairs.take(np.flatnonzero(np.maximum(pairs.source.lengths, pairs.target.lengths) <= LONGEST_SENTENCE))
    if not len(pairs.links.source):
        raise InputError(f"no pair of up to {LONGEST_SENTENCE} words has a link; give an aligned corpus")
    if not pairs.target.labels.all():
        raise InputError("a target tree has glue or a node with two words; give plain dependency trees")
    pairs = ParallelTrees(source := pairs.source.projective(), target := pairs.target.projective(), pairs.links)
    lexicon = Lexicon(pairs)
    alignments = [pairs.links, *[lexicon.firm_links()] * settings.soft_links]
    rules, roots = count_rules(pairs, alignments, settings.short_spans, settings.least_count, mapper)
    rules = _with_word_rules(rules, lexicon, target)
    arrays, nodes = _trie(rules.sources)
    rules = rules.take(np.argsort(nodes, kind="stable"))

    keys = label_keys(
        source.labels[roots[:, 0]], parent_tags(source, source.tags)[roots[:, 0]], target.tags[roots[:, 1]]
    )
    arrays["label_keys"], examples = _commonest(keys, target.labels[roots[:, 1]])
    arrays["label_values"] = target.labels[roots[examples, 1]]
    parts = np.array_split(np.arange(len(nodes)), len(nodes) // _SCORED + 1)
    arrays |= dict(zip(TARGET_COLUMNS, rules.symbols.T, strict=False))
    arrays |= {
        "offsets": rules.offsets,
        "aligned": rules.symbols[:, 4].astype(np.uint8),
        "scores": np.vstack([_scores(rules.take(part), lexicon) for part in parts]),
    }
    arrays |= {
        "source_symbols": pack_strings(source.symbols.strings),
        "target_symbols": pack_strings(target.symbols.strings),
    }
    counts = np.bincount(target.words)[target.words]
    rarest = counts == counts.min()  # an unknown word is most like these
    unknown = {name: int(np.bincount(getattr(target, name)[rarest]).argmax()) for name in ("tags", "labels")}
    log.info("%d rules", len(rules.sources))
    return RuleTable({"short_spans": settings.short_spans, "unknown": unknown}, arrays)

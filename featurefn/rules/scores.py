"""The scores that a rule table stores."""

import numpy as np

from cython_ext.rules.extraction import LONGEST_SOURCE
from featurefn.arrays import Array, Doubles, owners, sum_ragged
from featurefn.features import SLOT
from featurefn.rules.counting import Rules
from featurefn.rules.table import STORED_SCORES
from featurefn.trees.lexicon import Lexicon

DISCOUNT = 0.5


def _lexical_weights(rules: Rules, lexicon: Lexicon) -> dict[str, Doubles]:
    words, rule_of = rules.symbols[:, 0], owners(rules.offsets)
    bits = np.unpackbits((rules.symbols[:, 4] * (words != SLOT)).astype(np.uint8)[:, None], 1, bitorder="little")
    rows, places = np.nonzero(bits)
    sources, cells = rules.sources.ravel().clip(0), rule_of[rows] * LONGEST_SOURCE + places
    linked = lexicon.probabilities(sources[cells], words[rows])
    alone = lexicon.unlinked[0][words], lexicon.unlinked[1][sources]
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


def score_rules(rules: Rules, lexicon: Lexicon) -> Array:
    """[rules, STORED_SCORES]"""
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

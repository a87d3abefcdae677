"""Metrics that match chains: of neighbouring words, of neighbouring characters, or of heads."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
lazy import sacrebleu

from cython_ext.metrics.chains import match
from featurefn.arrays import Array, Doubles, Ints, offsets_of
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.metrics.protocol import CompiledMetric, Metric, ratio
from featurefn.metrics.references import References
from featurefn.metrics.words import divided, split_words
from featurefn.trees import Sentences, Trees

TOKENIZERS = ("none", "13a", "intl", "char", "zh")

type Chains = tuple[Ints, Ints, Ints]  # offsets, words, and the word that each hangs from


def _same_symbols(candidates: Sentences, references: Sentences) -> None:
    if candidates.symbols is not references.symbols:
        raise ValueError("read the candidates with symbols=references.text.symbols")


def _have_signs(strings: Sequence[str]) -> Array:
    return np.array([not string.isalnum() for string in strings], bool)


def _in_a_row(offsets: Ints, items: Ints) -> Chains:
    return offsets, items, np.arange(-1, len(items) - 1, dtype=np.int32) - np.repeat(offsets[:-1], np.diff(offsets))


@cache
def _sacrebleu_tokenizer(name: str) -> Callable[[str], str]:
    tokenizer: Callable[[str], str] = sacrebleu.BLEU(tokenize=name).tokenizer
    return tokenizer


def _ngram_chains(text: Sentences, tokenizer: str) -> Chains:
    if tokenizer == "13a":  # its rules see nothing past a space, and leave letters and digits alone
        text = divided(text, _have_signs, lambda word: _sacrebleu_tokenizer(tokenizer)(word).split())
    elif tokenizer != "none":
        lines = map(_sacrebleu_tokenizer(tokenizer), map(" ".join, text.tokens()))
        text = Sentences.from_tokens(map(str.split, lines), text.symbols)
    text = split_words(text)
    return _in_a_row(text.offsets, text.words)


class BLEU(CompiledMetric):
    """sacreBLEU's score, with the named one of its tokenizers; by default 13a for raw text, and none for tokens.
    Statistics: m1 t1 ... m4 t4 r, as in Moses."""

    name = "bleu"
    width = 9

    def __init__(self, tokenize: str | None = None) -> None:
        if tokenize not in (None, *TOKENIZERS):
            raise InputError(f"unknown BLEU tokenizer {tokenize!r}; use {', '.join(TOKENIZERS)}")
        self._tokenize = tokenize
        self.needs_spaces = tokenize is None

    def _tokenizer(self, references: References) -> str:
        return self._tokenize or ("13a" if references.is_raw else "none")

    def signature(self, references: References) -> str:
        return f"case:mixed|tok:{self._tokenizer(references)}|smooth:exp"

    def statistics(self, candidates: Translations, references: References) -> Array:
        _same_symbols(candidates.text, references.text)
        n = len(references)
        texts = [each.text for each in references.each]
        side_by_side = Sentences.join(texts).take(np.arange(n * len(texts)).reshape(-1, n).T.ravel())
        ours, theirs = (_ngram_chains(text, self._tokenizer(references)) for text in (candidates.text, side_by_side))
        counts = match(ours, theirs, candidates.sentences, 4, len(texts))
        lengths = np.sort(np.diff(theirs[0]).reshape(n, -1))[candidates.sentences]
        closest = np.take_along_axis(lengths, abs(lengths - counts[:, 1, :1]).argmin(axis=1)[:, None], 1)
        return np.column_stack([counts[:, :2].transpose(0, 2, 1).reshape(-1, 8), closest])


def _head_chains(trees: Trees) -> Chains:
    return trees.offsets, np.where(trees.has_node, trees.words, np.int32(-1)), trees.heads


class HWCM(CompiledMetric):
    """The F-score of head-word chains of 1 to 4 words. Statistics: m h r for each length, as in Moses."""

    name = "hwcm"
    width = 12
    settings = "chains:4|glue:off"
    needs_trees = True

    def statistics(self, candidates: Translations, references: References) -> Array:
        found = []
        for each in references.each:
            if candidates.trees is None or each.trees is None:
                raise InputError("HWCM compares trees; give them for both the reference and the candidates")
            _same_symbols(candidates.trees, each.trees)
            counts = match(_head_chains(candidates.trees), _head_chains(each.trees), candidates.sentences, 4, 1)
            found.append(counts.transpose(0, 2, 1).reshape(-1, 12))
        return self.best_reference(found)


def _characters(text: Sentences) -> Chains:
    lines = ["".join("".join(tokens).split()) for tokens in text.tokens()]
    return _in_a_row(
        offsets_of([len(line) for line in lines]), np.frombuffer("".join(lines).encode("utf-32-le"), "<i4")
    )


class ChrF(Metric):
    """sacreBLEU's chrF2. Statistics: the matches of character 1- to 6-grams, then both sides' totals."""

    name = "chrf"
    width = 19
    settings = "case:mixed|eff:yes|nc:6|nw:0|space:no"

    def statistics(self, candidates: Translations, references: References) -> Array:
        ours = _characters(candidates.text)
        found = []
        for each in references.each:
            counts = match(ours, _characters(each.text), candidates.sentences, 6, 1)
            counts[:, 1] *= counts[:, 2] > 0  # an order that the reference lacks does not count
            found.append(np.column_stack([counts.reshape(-1, 18), each.text.lengths[candidates.sentences]]))
        return self.best_reference(found)

    def score(self, statistics: ArrayLike) -> Doubles:
        sums = np.asarray(statistics)
        matches = sums[..., :6]
        ours = sums[..., 6:12]
        theirs = sums[..., 12:18]
        orders = ((ours > 0) & (theirs > 0)).sum(axis=-1)
        precision, recall = (ratio(ratio(matches, total).sum(axis=-1), orders) for total in (ours, theirs))
        return 100 * ratio(5 * precision * recall, 4 * precision + recall)

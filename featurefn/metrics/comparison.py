"""Bringing candidates and references into one form, whatever each was read from.

Text is compared with text, and with the surface text of CoNLL-U, as it stands. Otherwise tokens are compared, and raw
text among them is tokenised as Moses would.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Self

lazy from sacremoses import MosesTokenizer

from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.io.escaping import unescape
from featurefn.io.formats import is_tokenised
from featurefn.metrics.protocol import Metric
from featurefn.metrics.references import References
from featurefn.nbest import NBest
from featurefn.trees import Sentences
from featurefn.trees.writers import moses_languages

SAMPLE = 1000  # sentences that decide

type View = Callable[[NBest], Sentences]

_LANGUAGE_MATTERS = re.compile(r"\w'|'\w|\w\. |\w:\w")  # apostrophes, abbreviations, and Finnish endings
_UNSPACED = re.compile("[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Khmer, kana and Han


@dataclass(frozen=True)
class _Side:
    """The first sentences of a file."""

    sample: NBest
    is_tokenised: bool | None

    @classmethod
    def of(cls, batch: NBest) -> Self:
        sample = batch.take(batch.offsets[:-1][:SAMPLE])
        return cls(sample, is_tokenised(sample.strings) if sample.origin.is_text else True)

    @property
    def is_text(self) -> bool:
        return self.sample.origin.is_text

    @property
    def has_surface(self) -> bool:
        return self.is_text or self.sample.origin.format == "conll"


def _ngrams(words: Sequence[str]) -> Counter[object]:
    return Counter([*words, *pairwise(words)])


def _likeness(ours: Sequence[Sequence[str]], theirs: Sequence[Sequence[str]]) -> float:
    """The share of their words and pairs of words that some sentences have in common."""
    pairs = list(zip(map(_ngrams, ours), map(_ngrams, theirs), strict=False))
    return sum((a & b).total() for a, b in pairs) / max(sum(a.total() + b.total() for a, b in pairs), 1)


def _are_compared_raw(sides: Sequence[_Side]) -> bool:
    texts = [side for side in sides if side.is_text]
    if len(texts) == len(sides):
        return True
    if not all(side.has_surface for side in sides) or all(side.is_tokenised for side in texts):
        return False
    if any(side.is_tokenised is False for side in texts):
        return True
    text = [*texts[0].sample.words.tokens()]
    trees = next(side.sample for side in sides if not side.is_text)
    return _likeness(text, [*trees.surface.tokens()]) >= _likeness(text, [*trees.words.tokens()])


@cache
def _tokenizer(language: str | None) -> Callable[[str], list[str]]:
    """None is for text that is tokenised already."""
    if language is None:
        return lambda line: unescape(line).split()
    tokenizer = MosesTokenizer(language)
    return lambda line: tokenizer.tokenize(line, escape=False)


def _best_language(text: _Side, tokens: _Side) -> str | None:
    """Files do not say their language, so it is the one whose rules give the text most of the other side's tokens."""
    pairs = list(zip(text.sample.strings, tokens.sample.words.tokens(), strict=False))

    def fit(language: str | None, chosen: list[tuple[str, list[str]]]) -> float:
        return _likeness([_tokenizer(language)(line) for line, _ in chosen], [words for _, words in chosen])

    telling = [pair for pair in pairs if _LANGUAGE_MATTERS.search(pair[0])][:40]
    best = max(["en", *moses_languages()] if telling else ["en"], key=lambda language: fit(language, telling))
    return best if text.is_tokenised is False else max([None, best], key=lambda language: fit(language, pairs))


def _as_tokens(side: _Side, tokens: _Side) -> tuple[View, str | None]:
    """How to divide a file so that it fits one of tokens, and the language if it must be tokenised."""
    origin = side.sample.origin
    language = None if side.is_tokenised else _best_language(side, tokens)
    may_be_escaped = origin.is_text and origin.format != "jsonl" and tokens.sample.origin.is_escaped
    if language is None and (origin.is_escaped or not may_be_escaped):
        return lambda batch: batch.words, None
    return lambda batch: batch.divided([" ".join(_tokenizer(language)(line)) for line in batch.strings]), language


def _check_spaces(text: Sentences, name: str, metric: Metric) -> None:
    words = [text.symbols[word] for word in text.words[:SAMPLE].tolist()]
    letters = "".join(words)
    if len(_UNSPACED.findall(letters)) > max(len(letters) / 2, 4 * len(words)):
        finding = f"has no spaces between its words, and {metric.name} counts words"
        raise InputError(f"{finding}; use bleu/zh for Chinese, and else bleu/char or chrf", name)


@dataclass(frozen=True)
class Comparison:
    references: References  # in the form that is compared
    view: View  # of the candidates, likewise
    description: str  # for a signature

    @classmethod
    def between(cls, candidates: NBest, references: References, metrics: Sequence[Metric]) -> Self:
        """`candidates` are the first of their file."""
        sides = [_Side.of(candidates), *(_Side.of(each.batches[0]) for each in references.each)]
        views: list[View]
        if is_raw := _are_compared_raw(sides):
            views = [lambda batch: batch.surface] * len(sides)
            description = "on:text"
        else:
            tokens = next(side for side in sides if not side.is_text)
            views, languages = map(list, zip(*(_as_tokens(side, tokens) for side in sides), strict=True))
            description = "".join(["on:tokens", *sorted({f"+moses-{code}" for code in languages if code})])
        first, *others = (
            replace(each, text=Sentences.join(list(map(view, each.batches))), is_raw=is_raw)
            for each, view in zip(references.each, views[1:], strict=True)
        )
        for metric in (metric for metric in metrics if metric.needs_spaces):
            _check_spaces(first.text, first.name, metric)
            _check_spaces(views[0](sides[0].sample), candidates.origin.path, metric)
        return cls(replace(first, others=tuple(others)), views[0], description)

    def translations(self, batch: NBest) -> Translations:
        """For a metric's `statistics`."""
        return replace(batch.translations, text=self.view(batch))

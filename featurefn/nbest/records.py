"""Candidates that come one by one, as strings with their scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice

import numpy as np

from cython_ext.scan.links import scan_links
from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.features import Translations
from featurefn.features.sparse import Sparse
from featurefn.io.escaping import escape_text
from featurefn.io.formats import text_format
from featurefn.nbest.candidates import SCORE, Fields, Given, NBest, Origin, Scores, block_of, speller
from featurefn.symbols import Symbols
from featurefn.trees import Links
from featurefn.trees.limits import check_limits
from featurefn.trees.readers import scan_nested_trees, scan_words, word_interner

BATCH = 10_000  # candidates, at the least


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    sentence: int
    text: str
    total: float | None  # its system's score
    features: Mapping[str, Sequence[float]] = field(default_factory=dict)
    links: str | None = None  # these two as in Moses's lists
    tree: str | None = None
    system: int = 0

    @property
    def one_line(self) -> str:
        return self.text.replace("\n", " ").replace("\r", " ")

    @property
    def scores(self) -> dict[str, Sequence[float]]:
        return {**self.features, SCORE: [self.total or 0.0]}

    @property
    def layout(self) -> dict[str, int]:
        return {name: len(values) for name, values in self.scores.items()}


def _fields(records: Sequence[Record], layout: Mapping[str, int], is_escaped: bool, rows: Array) -> Iterator[Fields]:
    for record in (records[row] for row in rows.tolist()):
        text = record.one_line.replace("|", "&#124;") if is_escaped else escape_text(record.one_line)
        scores = record.scores
        features = " ".join(f"{name}= {' '.join(map(repr, scores[name]))}" for name in layout)
        tail = "".join(f" ||| {' '.join(part.split())}" for part in (record.links, record.tree) if part is not None)
        yield Fields(f"{record.sentence} ||| {text} ||| {features}".encode(), tail.encode())


class RecordList:
    """Unless the records' text `is_literal`, it may be tokenised and escaped as Moses's is."""

    def __init__(self, records: Iterable[Record], path: str, format: str, is_literal: bool = True) -> None:
        rest = iter(records)
        self._start = list(islice(rest, 1000))
        self._records = chain(self._start, rest)
        is_escaped = not is_literal and text_format([record.text for record in self._start]) == "moses"
        self._origin = Origin(path, format, True, is_escaped)

    def first(self) -> NBest | None:
        """The first candidate, without its tree and links."""
        return self._batch(self._start[:1], Symbols(), Symbols()) if self._start else None

    def batches(self, symbols: Symbols, with_trees: bool, with_links: bool) -> Iterator[NBest]:
        names = Symbols()
        for records in self._in_whole_sentences():
            lists = self._batch(records, symbols, names)
            translations = lists.translations
            if with_trees:
                block = block_of(self._origin.path, (record.tree or "" for record in records), lists.lines)
                trees = scan_nested_trees(block, symbols, word_interner(symbols, "brackets"))
                check_limits(trees, block, for_insertion=with_links)
                translations = replace(translations, trees=trees)
            if with_links:
                block = block_of(self._origin.path, (record.links or "" for record in records), lists.lines)
                with block.located():
                    translations = replace(translations, links=Links(**scan_links(block.data)))
            yield replace(lists, translations=translations)

    def _in_whole_sentences(self) -> Iterator[list[Record]]:
        held: list[Record] = []
        for _, records in groupby(self._records, lambda record: record.sentence):
            if len(held) >= BATCH:
                yield held
                held = []
            held += records
        if held:
            yield held

    def _dense(self, records: Sequence[Record], layout: dict[str, int]) -> Array:
        first = self._start[0]
        rows = []
        for record in records:
            scores = record.scores
            if (record.total is None) != (first.total is None) or record.layout != layout:
                odd = next(
                    (name for name in layout | record.layout if layout.get(name) != record.layout.get(name)), None
                )
                finding = f"this line and line {first.line} differ in whether they have {odd or 'a score'}, or how many"
                raise InputError(f"{finding}; give every line the same scores", self._origin.path, record.line)
            rows.append([value for name in layout for value in scores[name]])
        return np.array(rows, float)

    def _batch(self, records: Sequence[Record], symbols: Symbols, names: Symbols) -> NBest:
        lines = np.array([record.line for record in records], np.int32)
        strings = [record.one_line for record in records]
        interner = word_interner(symbols, "moses" if self._origin.is_escaped else "text")
        words = scan_words(block_of(self._origin.path, strings, lines), symbols, interner)
        layout = self._start[0].layout
        dense = self._dense(records, layout)
        lists = NBest(
            origin=self._origin,
            lines=lines,
            words=words,
            spell=speller(strings),
            translations=Translations(words, np.array([record.sentence for record in records], np.int32)),
            given=Given(
                np.array([bool(record.tree) for record in records]),
                np.array([record.links is not None for record in records]),
                np.array(["[SSTART " in (record.tree or "") for record in records]),
            ),
            scores=Scores(layout, dense, Sparse.none(len(records)), names, dense[:, -1]),
            systems=np.array([record.system for record in records], np.int32),
            fields=partial(_fields, records, layout, self._origin.is_escaped),
        )
        lists.refuse(~np.isfinite(dense).all(axis=1), "a score is not a finite number; write one such as -0.5")
        return lists

"""Reading Moses's n-best lists."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from cython_ext.scan.nbest import bare_text, scan_nbest
from cython_ext.scan.tokens import Interner
from featurefn.arrays import Array
from featurefn.features import Translations
from featurefn.features.sparse import Sparse
from featurefn.io.escaping import unescape
from featurefn.io.files import Block, TextFile
from featurefn.io.formats import is_tokenised, text_format
from featurefn.nbest.candidates import SCORE, Fields, Given, NBest, Origin, Scores
from featurefn.symbols import Symbols
from featurefn.trees import Links, Sentences, Trees
from featurefn.trees.limits import check_limits
from featurefn.trees.readers import word_interner

START, TEXT_START, TEXT_END, FEATURES_END, TOTAL_END, END = range(6)

_TEXT = re.compile(rb"^[^|\n]*\|\|\|(.*?)\|\|\|", re.MULTILINE)


@dataclass(frozen=True)
class _Lines:
    data: bytes
    spans: Array  # [lines, START to END], into the data
    unescapes: bool

    def strings(self, rows: Array) -> list[str]:
        spans = self.spans[rows, TEXT_START : TEXT_END + 1].tolist()
        strings = [bare_text(self.data[start:end]).decode() for start, end in spans]
        return list(map(unescape, strings)) if self.unescapes else strings

    def fields(self, rows: Array) -> Iterator[Fields]:
        for start, _, _, features_end, total_end, end in self.spans[rows].tolist():
            yield Fields(self.data[start:features_end], self.data[total_end:end])


def _last_sentence_start(data: bytes) -> int:
    end = len(data)
    last_id = None
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if sentence := data[start:end].partition(b"|||")[0].strip():
            if last_id not in (None, sentence):
                break
            last_id = sentence
        end = start
    return end


class MosesList:
    """`dense` are names that are those of dense features even if they hold _."""

    def __init__(self, file: TextFile, dense: Collection[str] = ()) -> None:
        self._file = file
        blank = len(file.head) - len(file.head.lstrip())
        self._first_line = Block(file.path, 1, file.head[: file.head.find(b"\n", blank) + 1], file.hint)
        # What `rescore` wrote for another system has its text, and its features before SCORE.
        theirs = re.search(rb"\|\|\|([^|]*) %b= " % SCORE.encode(), self._first_line.data)
        self._dense = [*dense, *re.findall(r"(\S+)= ", theirs[1].decode() if theirs else "")]
        texts = [text.decode() for text in _TEXT.findall(file.head, 0, 300_000)]
        self._unescapes = bool(theirs) and text_format(texts) == "text"
        self._origin = Origin(file.path, "nbest", bool(theirs) or is_tokenised(texts) is False, not self._unescapes)

    def first(self) -> NBest | None:
        """The first candidate, without its tree and links."""
        return next(self._scan(iter([self._first_line]), Symbols(), False, False), None)

    def batches(self, symbols: Symbols, with_trees: bool, with_links: bool) -> Iterator[NBest]:
        return self._scan(self._file.blocks(_last_sentence_start), symbols, with_trees, with_links)

    def _scan(self, blocks: Iterator[Block], symbols: Symbols, with_trees: bool, with_links: bool) -> Iterator[NBest]:
        names = Symbols()
        names.add_all(self._dense)
        n_declared = len(names)
        interners = word_interner(symbols, "nbest"), Interner(names.add)
        columns = None
        for block in blocks:
            if not block.data or block.data.isspace():
                continue
            with block.located():
                found, words, scores, trees, links = scan_nbest(
                    block.data, *interners, columns, n_declared, with_trees, with_links
                )
            columns = scores["layout"]
            layout = {names[name]: len(list(run)) for name, run in groupby(columns.tolist())}
            if sum(layout.values()) != len(columns):
                raise block.error(found["numbers"][0], "a dense feature appears twice; give each its own name")
            text = Sentences(symbols=symbols, **words)
            translations = Translations(text, found["ids"], links=Links(**links) if with_links else None)
            if with_trees:
                own = Trees(symbols=symbols, **trees)
                check_limits(own, block, found["numbers"], for_insertion=with_links)
                translations = replace(translations, trees=own)
            lines = _Lines(block.data, found["spans"], self._unescapes)
            sparse = Sparse(scores["sparse_offsets"], scores["sparse_names"], scores["sparse_values"])
            yield NBest(
                origin=self._origin,
                lines=block.line + found["numbers"],
                words=text,
                spell=lines.strings,
                translations=translations,
                given=Given(found["has_tree"], found["has_links"], found["has_start"]),
                scores=Scores(layout, scores["dense"], sparse, names, found["totals"]),
                systems=np.zeros(len(text), np.int32),
                fields=lines.fields,
            )

"""Parsing with spaCy."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
lazy from sacremoses import MosesTokenizer, MosesTruecaser

from featurefn.arrays import Ints, offsets_of
from featurefn.errors import InputError
from featurefn.io.files import PathLike, TextFile, reading
from featurefn.runtime.extras import require
from featurefn.runtime.progress import progress
from featurefn.runtime.threads import thread_count
from featurefn.symbols import Symbols
from featurefn.trees import Sentences, Trees
from featurefn.trees.readers import scan_sentences

TOKENIZERS = ("spacy", "moses", "none")
LONGEST = 50_000  # characters

_COLUMNS = ("words", "tags", "labels", "lemmas", "feats", "upos")
_PER_PROCESS = 2000  # sentences that repay starting one


class Parser:
    """Gives each sentence exactly one tree, and parses each distinct sentence once.

    `model` is a spaCy pipeline's name or folder. `tokenizer` is "spacy" for the pipeline's own, "moses" for
    sacremoses's, or "none" for text that is tokenised already. `truecase` is a model from `sacremoses
    train-truecase`; it changes the words of the tree, not what the parser sees.
    """

    def __init__(
        self, model: PathLike, tokenizer: str = "spacy", truecase: PathLike | None = None, threads: int | None = None
    ) -> None:
        if tokenizer not in TOKENIZERS:
            raise InputError(f"unknown tokenizer {tokenizer!r}; choose from {', '.join(TOKENIZERS)}")
        self._spacy, self.tokenizer, self._threads = require("spacy", "parse"), tokenizer, thread_count(threads)
        try:
            self._pipeline = self._spacy.load(model, exclude=["ner"])
        except OSError:
            message = f"spaCy has no such pipeline; name its folder, or run: python -m spacy download {model}"
            raise InputError(message, model) from None
        if not any("token.dep" in self._pipeline.get_pipe_meta(name).assigns for name in self._pipeline.pipe_names):
            raise InputError("this pipeline has no dependency parser; choose one that has", model)
        self.name = "{lang}_{name}-{version}".format(**self._pipeline.meta)
        self._moses = MosesTokenizer(self._pipeline.lang) if tokenizer == "moses" else None
        with reading(truecase or ""):
            self._truecaser = MosesTruecaser(load_from=truecase) if truecase else None
        self._symbols = Symbols()
        self._parsed: dict[str, Ints] = {}  # rows of `_COLUMNS` and the head

    def _document(self, line: str) -> Any:
        if self.tokenizer == "spacy":
            document = self._pipeline.make_doc(line)
        else:
            words = self._moses.tokenize(line, escape=False) if self._moses else line.split(" ")
            document = self._spacy.tokens.Doc(self._pipeline.vocab, words)
        for token in document:
            token.is_sent_start = not token.i
        return document

    def _rows(self, document: Any) -> Ints:
        words = [token.text for token in document]
        if self._truecaser and len(cased := self._truecaser.truecase(" ".join(words))) == len(words):
            words = cased
        rows, root = [], next((token.i for token in document if token.head == token), -1)
        for word, token in zip(words, document, strict=True):
            # Even within one sentence, the parser can leave a second word without a head.
            head, label = (token.head.i, token.dep_) if token.head != token else (root, "dep")
            head, label = (-1, "root") if token.i == root else (head, label)
            strings = word, token.tag_ or token.pos_ or "_", label, token.lemma_, str(token.morph), token.pos_
            rows.append([*map(self._symbols.add, strings), head])
        return np.array(rows, np.int32).reshape(-1, len(_COLUMNS) + 1)

    def parse_lines(self, lines: Iterable[str], symbols: Symbols | None = None) -> Trees:
        """The trees, with morphology. An empty line gives a tree with no words."""
        split = (line.split(" ") if self.tokenizer == "none" else line.split() for line in lines)
        texts, symbols = [" ".join(filter(None, words)) for words in split], symbols or Symbols()
        if max(map(len, texts), default=0) > LONGEST:
            raise InputError(f"a sentence to parse has over {LONGEST:,} characters; split the text into sentences")
        new = [text for text in dict.fromkeys(texts) if text and text not in self._parsed]
        processes = min(self._threads, len(new) // _PER_PROCESS + 1)
        documents = self._pipeline.pipe(map(self._document, new), batch_size=128, n_process=processes)
        self._parsed.update(zip(new, map(self._rows, progress(documents, "parsing", len(new))), strict=True))
        nothing = np.zeros((0, len(_COLUMNS) + 1), np.int32)
        found = [self._parsed.get(text, nothing) for text in texts]
        *ids, heads = np.concatenate([nothing, *found]).T.copy()
        columns = dict(zip(_COLUMNS, self._symbols.map(symbols.add_all)[np.array(ids)], strict=True))
        return Trees.from_heads(symbols, offsets_of([len(rows) for rows in found]), heads, **columns)

    def parse(self, text: Sentences) -> Trees:
        return self.parse_lines(map(" ".join, text.tokens()), text.symbols)

    def parse_file(self, path: PathLike) -> Iterator[Trees]:
        """The trees of a file's lines, in batches. Parses are remembered within a batch only."""
        file = TextFile(path)
        for text in scan_sentences(file, Symbols()):
            yield self.parse_lines(map(" ".join, text.tokens()))
            self._parsed.clear()

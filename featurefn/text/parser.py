"""Parsing with spaCy."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
lazy from sacremoses import MosesTokenizer, MosesTruecaser

from cython_ext.scan.tokens import MOST_WORDS
from featurefn.arrays import Ints, offsets_of
from featurefn.errors import InputError
from featurefn.io.files import PathLike, TextFile, reading
from featurefn.io.formats import TEXT_FORMATS, detect_format
from featurefn.runtime.extras import require
from featurefn.runtime.progress import progress
from featurefn.runtime.threads import thread_count
from featurefn.symbols import Symbols, composed
from featurefn.trees import Sentences, Trees
from featurefn.trees.readers import scan_words, word_interner

TOKENIZERS = ("spacy", "moses", "none")
LONGEST = 50_000  # characters

_COLUMNS = ("words", "tags", "labels", "lemmas", "feats", "upos")
_PER_PROCESS = 2000  # sentences that repay starting one
_REMEMBERED = 20_000  # sentences
_MOSES_WORDS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "@-@": "-"}
_MOSES_WORDS |= {word.lower(): plain for word, plain in _MOSES_WORDS.items()}

type Fault = Callable[[int, str], InputError]
"""From a sentence's index and a finding, the error that names its place."""


def _in_sentence(index: int, finding: str) -> InputError:
    return InputError(f"sentence {index + 1}: {finding}")


class Parser:
    """Gives each sentence exactly one tree. A sentence that comes again soon is parsed once.

    `model` is a spaCy pipeline's name or folder. `tokenizer` is "spacy" for the pipeline's own, "moses" for
    sacremoses's, or "none" for text that is tokenised already. `truecase` is a model from `sacremoses
    train-truecase`; it changes the words of the tree, not what the parser sees.
    """

    def __init__(
        self, model: PathLike, tokenizer: str = "spacy", truecase: PathLike | None = None, threads: int | None = None
    ) -> None:
        if tokenizer not in TOKENIZERS:
            raise InputError(f"unknown tokenizer {tokenizer!r}; choose from {', '.join(TOKENIZERS)}")
        self._spacy = require("spacy", "parse")
        self.tokenizer = tokenizer
        self.files = [Path(path) for path in (model, truecase) if path]
        self._threads = thread_count(threads)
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
        self._forget()

    def _forget(self) -> None:
        self._symbols = Symbols()
        self._parsed: dict[str, Ints] = {}  # rows of `_COLUMNS` and the head

    def _document(self, line: str) -> Any:
        line = composed(line)
        if self.tokenizer == "spacy":
            document = self._pipeline.make_doc(line)
        else:
            words = self._moses.tokenize(line, escape=False) if self._moses else line.split(" ")
            document = self._spacy.tokens.Doc(self._pipeline.vocab, words)
        for token in document:
            token.is_sent_start = not token.i
        return document

    def _words(self, line: str, document: Any) -> list[str]:
        words = [token.text for token in document]
        if self._truecaser and len(cased := self._truecaser.truecase(" ".join(words))) == len(words):
            words = cased
        if not line.isascii() and unicodedata.is_normalized("NFD", line):  # as the user wrote them
            return [unicodedata.normalize("NFD", word) for word in words]
        return words

    def _rows(self, line: str, document: Any) -> Ints:
        rows = []
        root = next((token.i for token in document if token.head == token), -1)
        for word, token in zip(self._words(line, document), document, strict=True):
            # Even within one sentence, the parser can leave a second word without a head.
            head = -1 if token.i == root else root if token.head == token else token.head.i
            label = "root" if head < 0 else "dep" if token.head == token or token.dep_.lower() == "root" else token.dep_
            strings = word, token.tag_ or token.pos_ or "_", label, token.lemma_, str(token.morph), token.pos_
            rows.append([*map(self._symbols.add, strings), head])
        return np.array(rows, np.int32).reshape(-1, len(_COLUMNS) + 1)

    def _parse_new(self, texts: list[str]) -> None:
        if len(self._parsed) > _REMEMBERED:
            self._forget()
        new = [text for text in dict.fromkeys(texts) if text and text not in self._parsed]
        processes = min(self._threads, len(new) // _PER_PROCESS + 1)
        with self._pipeline.memory_zone():  # or spaCy would keep every word that it has seen
            documents = self._pipeline.pipe(map(self._document, new), batch_size=128, n_process=processes)
            for text, document in zip(new, progress(documents, "parsing", len(new)), strict=True):
                self._parsed[text] = self._rows(text, document)

    def parse_lines(
        self, lines: str | Iterable[str], symbols: Symbols | None = None, fault: Fault = _in_sentence
    ) -> Trees:
        """The trees, with morphology, of some lines or of one string's. An empty line gives a tree with no words."""
        lines = lines.removesuffix("\n").split("\n") if isinstance(lines, str) else lines
        texts = [" ".join(filter(None, line.split(" " if self.tokenizer == "none" else None))) for line in lines]
        for index, text in enumerate(texts):
            if len(text) > LONGEST:
                raise fault(
                    index, f"this line has over {LONGEST:,} characters; split the text into sentences to parse it"
                )
        self._parse_new(texts)
        nothing = np.zeros((0, len(_COLUMNS) + 1), np.int32)
        found = [self._parsed.get(text, nothing) for text in texts]
        for index, rows in enumerate(found):
            if len(rows) > MOST_WORDS:
                raise fault(index, f"this sentence has over {MOST_WORDS} words; split the text into sentences")
        *ids, heads = np.concatenate([nothing, *found]).T.copy()
        symbols = symbols or Symbols()
        used, places = np.unique(ids, return_inverse=True)
        columns = symbols.add_all(map(self._symbols.__getitem__, used.tolist()))[places]
        offsets = offsets_of([len(rows) for rows in found])
        return Trees.from_heads(symbols, offsets, heads, **dict(zip(_COLUMNS, columns, strict=True)))

    def parse(self, text: Sentences, from_moses: bool = False, fault: Fault = _in_sentence) -> Trees:
        """Text `from_moses` may spell a bracket as -LRB-, and a hyphen as @-@."""
        plain = _MOSES_WORDS if from_moses else {}
        lines = (" ".join(plain.get(word, word) for word in words) for words in text.tokens())
        return self.parse_lines(lines, text.symbols, fault)

    def parse_file(self, path: PathLike, format: str | None = None) -> Iterator[Trees]:
        """The trees of a file's lines, in batches. `format` is "text" or "moses"; by default the content tells."""
        return (trees for _, trees in self.parse_with_text(path, format))

    def parse_with_text(self, path: PathLike, format: str | None = None) -> Iterator[tuple[list[str], Trees]]:
        """As `parse_file`, each batch with its lines."""
        file = TextFile(path)
        format = detect_format(file, format, TEXT_FORMATS)
        for block in file.blocks():
            symbols = Symbols()
            text = scan_words(block, symbols, word_interner(symbols, format))
            yield list(map(" ".join, text.tokens())), self.parse(text, format == "moses", block.error)
            self._forget()

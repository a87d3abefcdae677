"""Writing trees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
lazy from sacremoses import MosesDetokenizer, MosesDetruecaser
lazy from sacremoses.corpus import NonbreakingPrefixes

from cython_ext.trees.spelling import nesting
from featurefn.arrays import Array
from featurefn.errors import InputError
from featurefn.io.escaping import escape
from featurefn.trees.columns import Sentences, Trees
from featurefn.trees.conll import NO_WORDS


def _bracket_spellings(strings: Sequence[str]) -> Array:
    # Moses's models know tags such as '' unescaped, so in a label only what would break the format is escaped.
    spellings = [(f" [{escape(s) if set(s) & set('[]|& ') else s}", f" {escape(s)}") for s in strings]
    return np.array(spellings, object).reshape(-1, 2)


def _xml_spellings(strings: Sequence[str]) -> Array:
    return np.array([(f'<tree label="{word}">', word) for word in map(escape, strings)], object).reshape(-1, 2)


def _nested(trees: Trees, spellings: Callable[[Sequence[str]], Array], close: str) -> Iterator[str]:
    ids = nesting(trees.projective())
    marks = np.array([close, spellings(["Q"])[0, 0], "\n"], object)
    spelled = np.where(
        ids < len(marks), marks.take(ids, mode="clip"), trees.symbols.map(spellings).take(ids - len(marks), mode="clip")
    )
    return (line.lstrip(" ") for line in "".join(spelled.tolist()).split("\n")[:-1])


def to_brackets(trees: Trees) -> Iterator[str]:
    """Each tree, made projective, in the style of Moses's decoder. Several roots are glued under `Q`."""
    return _nested(trees, _bracket_spellings, "]")


def to_xml(trees: Trees) -> Iterator[str]:
    """Each tree, made projective, as Moses XML."""
    return _nested(trees, _xml_spellings, "</tree>")


def _fields(strings: Sequence[str]) -> Array:
    return np.array([string or "_" for string in strings], object)


def _spacing(trees: Trees, texts: Sequence[str]) -> list[str]:
    """For each word, whether a space follows it in its sentence's text, as CoNLL-U's last column says it."""
    column = []
    for words, text in zip(trees.tokens(), texts, strict=True):
        gaps = set(accumulate(map(len, text.split())))  # in characters before them
        ends = list(accumulate(len("".join(word.split())) for word in words))
        is_spelled_alike = ends[-1:] == sorted(gaps)[-1:]  # not if a tokeniser dropped or changed characters
        column += ["SpaceAfter=No" if is_spelled_alike and end not in gaps else "_" for end in ends]
    return column


def to_conllu(trees: Trees, texts: Sequence[str] | None = None, first_id: int = 1) -> Iterator[str]:
    """Each tree's lines, which a blank line must follow. Tags go in XPOS. Without the `texts` that were parsed, there
    are no comments, and the lines are CoNLL-X too."""
    names = trees.symbols.map(_fields)
    blank = np.zeros_like(trees.words)
    columns = trees.words, trees.lemmas, trees.upos, trees.tags, trees.feats
    fields = [names[blank if column is None else column].tolist() for column in columns]
    numbers = np.arange(1, len(blank) + 1) - trees.offsets[trees.owners]
    labels = np.where(trees.labels, names[trees.labels], np.where(trees.heads < 0, "root", "dep"))
    misc = ["_"] * len(blank) if texts is None else _spacing(trees, texts)
    rows = zip(numbers.tolist(), *fields, (trees.heads + 1).tolist(), labels.tolist(), misc, strict=True)
    lines = list(map("%d\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t_\t%s\n".__mod__, rows))
    for row, (first, end) in enumerate(pairwise(trees.offsets.tolist())):
        comments = "" if texts is None else f"# sent_id = {first_id + row}\n# text = {' '.join(texts[row].split())}\n"
        yield comments + ("".join(lines[first:end]) or f"{NO_WORDS}\n")


WRITERS: dict[str, Callable[[Trees], Iterator[str]]] = {
    "conllu": to_conllu,
    "conllx": to_conllu,
    "xml": to_xml,
    "brackets": to_brackets,
}


def moses_languages() -> list[str]:
    """The codes that Moses's tokeniser has rules for."""
    return sorted({*NonbreakingPrefixes().available_langs.values(), "ja", "ko"})


@dataclass(frozen=True)
class Writer:
    """Spells sentences in one of `WRITERS`, or as "text"."""

    to: str
    detokenize: str | None = None  # the language, for text
    detruecase: bool = False

    def __post_init__(self) -> None:
        if self.detokenize and self.detokenize not in (known := moses_languages()):
            raise InputError(f"--detokenize has no rules for {self.detokenize!r}; give one of {', '.join(known)}")

    @cached_property
    def _steps(self) -> list[Callable[[list[str]], list[str]]]:
        steps: list[Callable[[list[str]], list[str]]] = []
        if self.detruecase:
            caser = MosesDetruecaser()
            steps.append(lambda words: caser.detruecase(" ".join(words)))
        if self.detokenize:
            joiner = MosesDetokenizer(self.detokenize)
            steps.append(lambda words: [joiner.detokenize(words, unescape=False)])
        return steps

    def __call__(self, text: Sentences) -> Iterator[str]:
        if self.to != "text":
            assert isinstance(text, Trees)
            return WRITERS[self.to](text)
        sentences = text.tokens()
        for step in self._steps:
            sentences = map(step, sentences)
        return map(" ".join, sentences)

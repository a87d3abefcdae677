"""A corpus in memory. Columns are int32 arrays, and must not be changed once they are in a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from cython_ext.trees import shape
from featurefn.arrays import Flags, Ints, join_offsets, offsets_of, owners, take_ragged
from featurefn.symbols import Symbols

ROOT_LABEL = "sent"

_NO_MORPHOLOGY = dict.fromkeys(["lemmas", "feats", "upos"])


@dataclass(frozen=True, eq=False)
class Ragged:
    """Items, such as sentences, laid end to end: item i has rows offsets[i] to offsets[i + 1] of a column."""

    offsets: Ints

    _COLUMNS: ClassVar[dict[str, tuple[str, ...]]]  # each array of offsets, and the columns that it cuts

    def __post_init__(self) -> None:
        for name, columns in self._COLUMNS.items():
            offsets = getattr(self, name)
            if len(offsets) != len(self.offsets) or offsets[0] or (offsets[1:] < offsets[:-1]).any():
                raise ValueError(f"{name} must rise from 0, with one entry more than there are items")
            for column in columns:
                if (values := getattr(self, column)) is not None and len(values) != offsets[-1]:
                    raise ValueError(f"{column} has {len(values)} rows, but {name} end at {offsets[-1]}")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """For each row, the index of its item."""
        return owners(self.offsets)

    def unchecked(self, **columns: Any) -> Self:
        """A copy with columns that are known to be sound, and so are not checked again."""
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__, **columns)
        return changed

    def take(self, items: ArrayLike) -> Self:
        """The items with these indices, in this order."""
        taken = {}
        for name, columns in self._COLUMNS.items():
            taken[name], rows = take_ragged(getattr(self, name), items)
            taken |= {column: values[rows] for column in columns if (values := getattr(self, column)) is not None}
        return self.unchecked(**taken)

    def split(self, size: int) -> Iterator[Self]:
        """In parts of up to `size` items."""
        for start in range(0, len(self), size):
            part = {}
            for name, columns in self._COLUMNS.items():
                offsets = getattr(self, name)[start : start + size + 1]
                part[name] = offsets - offsets[0]
                rows = slice(offsets[0], offsets[-1])
                part |= {column: values[rows] for column in columns if (values := getattr(self, column)) is not None}
            yield self.unchecked(**part)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The items of one or more parts. Sentences must share their symbols."""
        if len({id(getattr(part, "symbols", None)) for part in parts}) != 1:
            raise ValueError("give one or more parts, read with the same Symbols")
        if len(parts) == 1:
            return parts[0]
        joined: dict[str, Any] = {}
        for name, columns in cls._COLUMNS.items():
            joined[name] = join_offsets([getattr(part, name) for part in parts])
            for column in columns:
                values = [getattr(part, column) for part in parts]
                joined[column] = None if any(v is None for v in values) else np.concatenate(values)
        return parts[0].unchecked(**joined, lifted=all(getattr(part, "lifted", False) for part in parts))


@dataclass(frozen=True, eq=False)
class Links(Ragged):
    """Word alignments, one per sentence pair. Indices count from 0 within each sentence."""

    source: Ints
    target: Ints

    _COLUMNS: ClassVar = {"offsets": ("source", "target")}

    def outside(self, source_lengths: Ints, target_lengths: Ints) -> tuple[int, str] | None:
        """The first pair with a link outside its sentences, and a description of that link."""
        pair = self.owners
        bad = (self.source >= source_lengths[pair]) | (self.target >= target_lengths[pair])
        bad |= (self.source < 0) | (self.target < 0)
        if not bad.any():
            return None
        link = int(bad.argmax())
        return int(pair[link]), (
            f"the link {self.source[link]}-{self.target[link]} (counting from 0) is outside this pair of "
            f"{source_lengths[pair[link]]} source and {target_lengths[pair[link]]} target words"
        )


@dataclass(frozen=True, eq=False)
class Sentences(Ragged):
    """Tokenised text. `words` holds ids of `symbols`."""

    symbols: Symbols
    words: Ints

    _COLUMNS: ClassVar = {"offsets": ("words",)}

    @staticmethod
    def from_tokens(sentences: Iterable[Sequence[str]], symbols: Symbols | None = None) -> Sentences:
        symbols = symbols or Symbols()
        tokens = list(sentences)
        words = symbols.add_all(word for sentence in tokens for word in sentence)
        return Sentences(offsets_of([len(sentence) for sentence in tokens]), symbols, words)

    @property
    def plain(self) -> Sentences:
        """The words alone."""
        return Sentences(self.offsets, self.symbols, self.words)

    def tokens(self) -> Iterator[list[str]]:
        """Each sentence's words."""
        for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [self.symbols.strings[word] for word in self.words[start:end].tolist()]


def _top_groups(symbols: Symbols, offsets: Ints, heads: Ints, rooted: bool) -> dict[str, Any]:
    filled = (offsets[1:] > offsets[:-1]) & rooted
    group_offsets = offsets_of(filled)
    return {
        "groups": ((heads < 0) & rooted).astype(np.int32) - 1,
        "group_offsets": group_offsets,
        "group_labels": np.full(group_offsets[-1], symbols.add(ROOT_LABEL), np.int32),
        "group_parents": np.full(group_offsets[-1], -1, np.int32),
    }


@dataclass(frozen=True, eq=False)
class Trees(Sentences):
    """Dependency trees: a row per word, in sentence order.

    `heads` count from 0 within the sentence; -1 is a root. Label 0 marks the words of Moses's trees that have
    no node of their own: a bare preterminal (head -1), or a node's later preterminal (its head is the first).

    A *group* is a node with no head word, such as `sent`. `heads` pass through groups. `groups` gives the one
    directly above a word, and `group_parents` the one directly above a group: an index within the sentence's
    groups, or -1.
    """

    tags: Ints
    labels: Ints
    heads: Ints
    groups: Ints
    group_offsets: Ints
    group_labels: Ints
    group_parents: Ints
    lemmas: Ints | None = None
    feats: Ints | None = None
    upos: Ints | None = None
    lifted: bool = field(default=False, init=False)  # known to be projective

    _COLUMNS: ClassVar = {
        "offsets": ("words", "tags", "labels", "heads", "groups", "lemmas", "feats", "upos"),
        "group_offsets": ("group_labels", "group_parents"),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        shape.check(self, len(self.symbols))

    @classmethod
    def from_heads(cls, symbols: Symbols, offsets: Ints, heads: Ints, **columns: Ints) -> Self:
        """Plain dependency trees from `words`, `tags` and `labels`. Their roots go under `sent`."""
        return cls(
            symbols=symbols, offsets=offsets, heads=heads, **_top_groups(symbols, offsets, heads, True), **columns
        )

    def rebuilt(self, offsets: Ints, heads: Ints, *, rooted: bool, **columns: Ints) -> Self:
        """Other trees over these symbols, from columns that are known to be sound and projective. Their roots go
        under `sent` if they are `rooted`."""
        groups = _top_groups(self.symbols, offsets, heads, rooted)
        return self.unchecked(offsets=offsets, heads=heads, lifted=True, **_NO_MORPHOLOGY, **groups, **columns)

    @property
    def has_node(self) -> Flags:
        """False for a node's second and later preterminals, which no model predicts and no chain holds."""
        result: Flags = (self.labels != 0) | (self.heads < 0)
        return result

    def projective(self) -> Self:
        """These trees with each arc that spans a word outside its head's subtree lifted, shortest first."""
        if self.lifted:
            return self
        heads = self.heads.copy()
        groups = self.groups.copy()
        shape.lift(self.offsets, heads, groups)
        return self.unchecked(heads=heads, groups=groups, lifted=True)

"""How a model spells its words: as they are, or escaped as in Moses's corpora."""

from collections.abc import Iterable, Sequence, Set

from featurefn.io.escaping import unescape
from featurefn.lm.framing import RESERVED
from featurefn.symbols import Vocabulary

# What `escape` does, without importing sacremoses, which would take longer than opening a model.
_ENTITIES = "&amp;", "&lt;", "&gt;", "&apos;", "&quot;", "&#91;", "&#93;", "&#124;", "&#32;"
_ESCAPES = str.maketrans({unescape(entity): entity for entity in _ENTITIES})


def is_escaped(spelling: str) -> bool:
    """Whether this is Moses's spelling of another word."""
    word = unescape(spelling)
    return word != spelling and word.translate(_ESCAPES) == spelling


class Spellings(Vocabulary):
    """Finds a word under its own spelling, or else under Moses's."""

    def __init__(self, strings: Iterable[str]) -> None:
        super().__init__(strings)
        self._escaped = [
            string
            for string in self.strings
            if "&" in string and is_escaped(string) and unescape(string) not in self.ids
        ]
        self.ids |= {unescape(spelling): self.ids[spelling] for spelling in self._escaped}

    @property
    def words(self) -> Set[str]:
        """One for each entry, unescaped unless that would make it another's."""
        return self.ids.keys() - self._escaped if self._escaped else self.ids.keys()


def moses_spellings(words: Sequence[str]) -> list[str]:
    """The words escaped, so that Moses finds them. One that is escaped already, or whose escaped form is listed too,
    stays as it is."""
    listed = set(words)

    def spelled(word: str) -> str:
        escaped = word.translate(_ESCAPES)
        stays = escaped == word or word in RESERVED or is_escaped(word) or escaped in listed
        return word if stays else escaped

    return list(map(spelled, words))

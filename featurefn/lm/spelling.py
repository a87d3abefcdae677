"""How a model spells its words: as they are, or escaped as in Moses's corpora."""

import re
from collections.abc import Iterable, Sequence, Set

from featurefn.io.escaping import escape, unescape
from featurefn.lm.framing import RESERVED
from featurefn.symbols import Vocabulary

_UNESCAPED = re.compile(r"""[|<>'"\[\] ]|&(?!#?\w+;)""")


def is_escaped(spelling: str) -> bool:
    """Whether this is Moses's spelling of another word. Asking `escape` would import sacremoses, which is slow."""
    return unescape(spelling) != spelling and not _UNESCAPED.search(spelling)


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
        escaped = escape(word)
        stays = escaped == word or word in RESERVED or is_escaped(word) or escaped in listed
        return word if stays else escaped

    return list(map(spelled, words))

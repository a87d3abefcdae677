"""Words as Moses's formats spell them."""

import html
import re
from collections.abc import Callable
from functools import cache

lazy from sacremoses import MosesTokenizer  # takes as long to import as 10,000 trees take to score

_ENTITY = re.compile(r"&(amp|lt|gt|apos|quot|#91|#93|#124|#32);")
_RESERVED = re.compile(r"""[&|<>'"\[\] ]""")


@cache
def _moses_escape() -> Callable[[str], str]:
    method: Callable[[str], str] = MosesTokenizer().escape_xml
    return method


def escape(word: str) -> str:
    """The word as Moses's formats spell it. Moses has no escape for a space inside a word; ours is &#32;."""
    return _moses_escape()(word).replace(" ", "&#32;") if _RESERVED.search(word) else word


def escape_text(text: str) -> str:
    """Raw text for a Moses list, with only what `unescape` must undo to give it back."""
    return _ENTITY.sub(r"&amp;\1;", text).replace("|", "&#124;")


def unescape(word: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), word) if "&" in word else word


def unescaping(numbering: Callable[[str], int]) -> Callable[[str], int]:
    """Numbers a word of Moses's formats as the word that it stands for."""
    return lambda word: numbering(unescape(word))

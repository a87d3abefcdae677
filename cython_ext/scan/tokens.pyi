from collections.abc import Callable
from typing import Any

MOST_WORDS: int

class ScanError(ValueError):
    line: int

class Interner:
    def __init__(self, numbering: Callable[[str], int]) -> None: ...

def count_lines(block: bytes) -> int: ...
def scan_text(block: bytes, interner: Interner) -> dict[str, Any]: ...

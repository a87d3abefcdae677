"""Telling formats apart by their content."""

import re

from featurefn.errors import InputError
from featurefn.files import TextFile

TREE_FORMATS = ("conll", "xml", "brackets")
FORMATS = (*TREE_FORMATS, "nbest", "text")

_SIGNS = {
    "nbest": re.compile(rb"\s*\d+[ \t]*\|\|\|"),
    "xml": re.compile(rb"\s*<tree "),
    # Text can start with a bracket too ("[ Music ]", "[1] [2]"), but not with a node that holds a node.
    "brackets": re.compile(rb"\s*\[ *[^\s\[\]]+ *(\[ *[^\s\[\]]+[ \[]|[^\s\[\]]+ *\] *\n\s*(\[|\Z))"),
    "conll": re.compile(rb"\s*(#.*\n\s*)*+(\d+[-.\d]*\t.*\t.*\t|1( +\S+){5} +\d+( +\S+){3} *\n|1-\d+ +\S+( +_){8})"),
}


def detect_format(file: TextFile, given: str | None = None, allowed: tuple[str, ...] = FORMATS) -> str:
    """`given`, or the format of the file's first lines; "text" is what is nothing else."""
    found = given or next((name for name, sign in _SIGNS.items() if sign.match(file.head)), "text")
    if found in allowed:
        return found
    start = file.head.lstrip()
    if not given and found == "text" and start[:1] in (b"", b"[", b"#"):
        return "conll" if start.startswith(b"#") else "brackets"  # their scanners say more exactly what is wrong
    line = file.head.count(b"\n", 0, len(file.head) - len(start)) + 1
    raise InputError(
        f"found {'an n-best list' if found == 'nbest' else 'plain text'} where trees are needed; "
        "give CoNLL-U, CoNLL-X, Moses XML or brackets",
        file.path,
        line,
    )

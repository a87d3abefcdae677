"""Telling formats apart by their content."""

import re

from featurefn.errors import InputError
from featurefn.io.files import TextFile

TREE_FORMATS = ("conll", "xml", "brackets")
LIST_FORMATS = ("nbest", "marian", "sockeye", "fairseq", "jsonl")
FORMATS = (*TREE_FORMATS, *LIST_FORMATS, "text")

_SIGNS = {
    "marian": re.compile(rb"\s*+\d+ \|\|\| .*\|\|\| F0=[^|\n]*\|\|\|[^|\n]*\n"),
    "sockeye": re.compile(rb'\s*+\{(?=.*"sentence_id" *:).*"translation" *:'),
    "jsonl": re.compile(rb'\s*+\{ *"[^"\n]*" *:'),
    "nbest": re.compile(rb"\s*+\d+[ \t]*\|\|\|"),
    "xml": re.compile(rb"\s*+<tree "),
    # Text can start with a bracket too ("[ Music ]", "[1] [2]"), but not with a node that holds a node.
    "brackets": re.compile(rb"\s*+\[ *[^\s\[\]]++ *(\[ *[^\s\[\]]++[ \[]|[^\s\[\]]++ *\] *\n\s*(\[|\Z))"),
    "conll": re.compile(
        rb"\s*+((?!# no words\n)#.*\n\s*)*+(# no words\n\n|"
        rb"\d[-.\d]*+\t[^\t\n]*+\t[^\t\n]*+\t|1( +\S+){5} +\d+( +\S+){3} *\n|1-\d+ +\S+( +_){8})"
    ),
    "fairseq": re.compile(rb"(.*+\n){0,2000}?[HD]-\d+\t\S+(\t|\n)"),  # after its log
}


def detect_format(file: TextFile, given: str | None = None, allowed: tuple[str, ...] = FORMATS) -> str:
    """`given`, or the format of the file's first lines; "text" is what is nothing else."""
    found = given or next((name for name, sign in _SIGNS.items() if sign.match(file.head)), "text")
    if found in allowed:
        return found
    start = file.head.lstrip()
    if not start and allowed == LIST_FORMATS:
        return "nbest"
    if not given and found == "text" and start[:1] in (b"", b"[", b"#") and "conll" in allowed:
        return "conll" if start.startswith(b"#") else "brackets"  # their scanners say more exactly what is wrong
    line = file.head.count(b"\n", 0, len(file.head) - len(start)) + 1
    kind = "an n-best list" if found in LIST_FORMATS else "plain text" if found == "text" else "trees"
    needed = "trees are needed; give CoNLL-U, CoNLL-X, Moses XML or brackets, or parse the text (--parser, or `parse`)"
    if allowed == LIST_FORMATS:
        needed = "an n-best list is needed; give that of Moses, Marian, Sockeye or fairseq, or JSON lines"
    raise InputError(f"found {kind} where {needed}", file.path, line)

"""Telling formats apart by their content."""

import re
from collections.abc import Sequence

from featurefn.errors import InputError
from featurefn.io.files import TextFile

TREE_FORMATS = ("conll", "xml", "brackets")
LIST_FORMATS = ("nbest", "marian", "sockeye", "fairseq", "jsonl")
TEXT_FORMATS = ("text", "moses")  # as it is; or tokenised and escaped, as by Moses's tokenizer.perl
FORMATS = (*TREE_FORMATS, *LIST_FORMATS, *TEXT_FORMATS)

SAMPLE = 100_000  # characters at the start of a text that tell how it is tokenised

_ONE_WORD_TREE = rb"\[ *[^\s\[\]]++ ++[^\s\[\]]++ *\] *\n"  # or a subtitle: [door slams]
_SPACED_ROW = rb"( +\S+){5} +(\d+|_) +\S+ +(\d+|_|\d\S*:\S+) +\S+ *\n"
_SIGNS = {  # the first that matches decides
    "marian": re.compile(rb"\s*+\d+ \|\|\| .*\|\|\| F0=(?![^|\n]*Score0=)[^|\n]*\|\|\|[^|\n]*\n"),
    "sockeye": re.compile(rb'\s*+\{(?=.*"sentence_id" *:).*"translation" *:'),
    "jsonl": re.compile(rb'\s*+\{ *"[^"\n]*" *:'),
    "nbest": re.compile(rb"\s*+\d+[ \t]*\|\|\|"),
    "xml": re.compile(rb"\s*+<tree "),
    # Text can start with a bracket too ("[ Music ]", "[1] [2]"), but not with a node that holds a node.
    "brackets": re.compile(rb"\s*+(%b\s*+)*+\[ *[^\s\[\]]++ *\[ *[^\s\[\]]++[ \[]" % _ONE_WORD_TREE),
    "conll": re.compile(
        rb"\s*+((?!# no words\n|# *global\.columns)#.*\n\s*)*+(# no words\n\n|# *global\.columns *=|"
        rb"(1|1-\d+|0\.1)(\t[^\t\n]*+){5}\t *(\d+|_) *\t|1%b(\s*+\Z| *\n|2%b|2-\d+ )|1-\d+ +\S+( +_){8})"
        % (_SPACED_ROW, _SPACED_ROW)
    ),
    "fairseq": re.compile(rb"(.*+\n){0,2000}?[HD]-\d+\t\S+(\t|\n)"),  # after its log
}
_UNFINISHED = re.compile(rb"\s*+(#.*\n)++\Z")
_NEEDS = {
    TREE_FORMATS: "trees are needed; give CoNLL-U, CoNLL-X, Moses XML or brackets, or parse the text first",
    LIST_FORMATS: "an n-best list is needed; give that of Moses, Marian, Sockeye or fairseq, or JSON lines",
    (*TREE_FORMATS, *LIST_FORMATS): "trees are needed; give CoNLL-U, Moses XML or brackets, or add --parser",
    (*TREE_FORMATS, *TEXT_FORMATS): "text or trees are needed; take each list's first line with `convert --to text`",
    TEXT_FORMATS: "plain text is needed; take its words with `convert --to text`",
}

# Each starts with its punctuation and then looks back, which is several times as fast as the other way round.
_DETACHED = re.compile(r"[.,\u3001\u3002](?<=[^\s.] .)(?!\S)")
_ATTACHED = re.compile(r"[.,\u3001\u3002](?<=[^\W\d]{2}.)(?!(?<=[.,])\S)")
_UNESCAPED = re.compile(r"""[|<>'"\[\]]|&(?!(amp|lt|gt|apos|quot|#91|#93|#124);)""")


def is_tokenised(lines: Sequence[str]) -> bool | None:
    """Whether full stops and commas mostly stand apart from their words; None if the first lines do not tell."""
    sample = "\n".join(lines[:1000])[:SAMPLE]
    detached = len(_DETACHED.findall(sample))
    attached = len(_ATTACHED.findall(sample))
    return None if detached == attached else detached > attached


def text_format(lines: Sequence[str]) -> str:
    """Which of the `TEXT_FORMATS` these first lines have. Moses's is tokenised, and escapes all that it must."""
    return "moses" if is_tokenised(lines) and not _UNESCAPED.search("\n".join(lines[:1000])) else "text"


def _by_content(file: TextFile, allowed: tuple[str, ...]) -> str:
    while "conll" in allowed and _UNFINISHED.match(file.head) and file.read_on():
        pass
    if found := next((name for name, sign in _SIGNS.items() if sign.match(file.head)), None):
        return found
    if "text" in allowed:
        return text_format(file.head[:SAMPLE].decode(errors="ignore").split("\n"))
    start = file.head.lstrip()
    if "conll" not in allowed:
        return "text" if start else "nbest"
    # Where only trees will do, their scanners say most exactly what is wrong.
    if re.match(rb"#|\d[-.\d]*\t", start):
        return "conll"
    if re.fullmatch(rb"(%b\s*+)++" % _ONE_WORD_TREE, start):
        message = "each line is two words in brackets; if these are one-word trees, not text, give --format brackets"
        raise InputError(message, file.path, 1)
    return "brackets" if start[:1] in (b"", b"[") else "text"


def detect_format(
    file: TextFile, given: str | None = None, allowed: tuple[str, ...] = FORMATS, option: str = "--format"
) -> str:
    """`given`, or the format of the file's first lines. `option` is how the user gives it."""
    found = given or _by_content(file, allowed)
    hint = f". If this is plain text, give {option} text" if "text" in allowed and not given else ""
    if found in allowed:
        file.hint = file.hint if given or found in TEXT_FORMATS else hint
        return found
    blank = len(file.head) - len(file.head.lstrip())
    kind = "an n-best list" if found in LIST_FORMATS else "plain text" if found in TEXT_FORMATS else "trees"
    raise InputError(f"found {kind} where {_NEEDS[allowed]}{hint}", file.path, file.head.count(b"\n", 0, blank) + 1)

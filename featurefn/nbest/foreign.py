"""Other systems' n-best lists, as records."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from featurefn.errors import InputError
from featurefn.io.files import TextFile
from featurefn.nbest.records import Record, RecordList

_BYTES = re.compile(r"(<0x[0-9A-F]{2}>)+")
_MARIAN_LINKS = re.compile(r"\s*((\d+-\d+\s*)*|([-+.\de]+(,[-+.\de]+)+\s*)+)")  # hard or soft
_JSON_KEYS = {"id", "text", "score", "features", "links", "tree"}
_LAST_SENTENCE = 2**31 - 2

type Reader = Callable[[str, int, int], Iterator[Record]]
"""From a line, its number, and how many lines came before it that are not blank."""


def join_subwords(text: str) -> str:
    """Those of subword-nmt, or of SentencePiece with its bytes for rare characters."""
    if "▁" in text and re.search("(^| )▁", text):
        text = text.replace(" ", "").replace("▁", " ")
        text = _BYTES.sub(lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace"), text)
    elif "@@" in text:
        text = re.sub(r"(?<=\S)@@( |$)", "", text)
    return text.strip(" ")


def _sentence(given: Any) -> int:
    if not re.fullmatch(r"\d+", str(given).strip(), re.ASCII) or int(given) > _LAST_SENTENCE:
        raise ValueError(f"the id {given!r} is not a sentence's number")
    return int(given)


def _marian_middle(line: str) -> list[str]:
    """The fields between id and features, without word scores: the text, which may hold |||, and perhaps links."""
    fields = line.split("|||")[1:-2]
    return fields[:-1] if len(fields) > 1 and fields[-1].lstrip().startswith("WordScores=") else fields


def _marian(has_links: bool, line: str, number: int, _index: int) -> Iterator[Record]:
    sentence, *_, features, total = line.split("|||")
    middle = _marian_middle(line)
    if len(middle) < 1 + has_links:
        raise ValueError("it has too few fields")
    text = "|||".join(middle[:-1] if has_links else middle).strip(" ").removesuffix("</s>")
    _, *named = re.split(r"(\S+)=", features)
    scores = {name: list(map(float, values.split())) for name, values in zip(named[::2], named[1::2], strict=True)}
    yield Record(number, _sentence(sentence), join_subwords(text), float(total), scores)


def _marian_reader(file: TextFile) -> Reader:
    """Links are there if every line has them."""
    middles = map(_marian_middle, filter(str.strip, file.head.decode().split("\n")))
    return partial(_marian, all(len(fields) > 1 and _MARIAN_LINKS.fullmatch(fields[-1]) for fields in middles))


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(f"{value!r} is not text")
    value.encode()  # refuses half of a surrogate pair
    return value


def _sockeye(line: str, number: int, sentence: int) -> Iterator[Record]:
    """A line per sentence. Scores are costs, with target factors' after them; an unfilled beam entry's is infinite."""
    record = json.loads(line)
    texts = record.get("translations") or [record["translation"]]
    costs = [float(cost[0] if isinstance(cost, list) else cost) for cost in record.get("scores") or [record["score"]]]
    filled = [(text, cost) for text, cost in zip(texts, costs, strict=True) if math.isfinite(cost)]
    for text, cost in filled or [(texts[0], 0.0)]:
        yield Record(number, sentence, join_subwords(_text(text)), 0 - cost)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _json(line: str, number: int, _: int) -> Iterator[Record]:
    record = json.loads(line)
    given = {key: value for key, value in record.items() if key not in _JSON_KEYS and _is_number(value)}
    given |= record.get("features", {})
    if odd := [name for name in given if not re.fullmatch(r"[^\s|#]+", _text(name))]:
        raise ValueError(f"the name {odd[0]!r} is empty, or holds a space, | or #")
    if empty := [name for name, values in given.items() if values is None]:
        raise ValueError(f"the feature {empty[0]!r} is null, not a number")
    features = {name: list(map(float, own if isinstance(own, list) else [own])) for name, own in given.items()}
    score, links, tree = map(record.get, ("score", "links", "tree"))
    yield Record(
        number,
        _sentence(record["id"]),
        _text(record["text"]),
        None if score is None else float(score),
        {name: values for name, values in features.items() if values},
        None if links is None else _text(links),
        None if tree is None else _text(tree),
    )


class _LineFormat(NamedTuple):
    reader: Callable[[TextFile], Reader]
    form: str  # for messages
    is_literal: bool = False  # whether its text never holds Moses's escapes


_LINE_FORMATS = {
    "marian": _LineFormat(_marian_reader, "`id ||| text ||| F0= score ||| total`"),
    "sockeye": _LineFormat(lambda _: _sockeye, "the JSON of sockeye.translate --nbest-size"),
    "jsonl": _LineFormat(lambda _: _json, '{"id": 0, "text": "...", "score": -1.5}', is_literal=True),
}


def _by_line(file: TextFile, format: _LineFormat) -> Iterator[Record]:
    read = format.reader(file)
    for index, (number, line) in enumerate(numbered for numbered in file.lines() if numbered[1].strip()):
        try:
            yield from read(line, number, index)
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            message = f"cannot read this line ({cause}); write {format.form}{file.hint}"
            raise InputError(message, file.path, number) from None


def _fairseq(file: TextFile) -> Iterator[Record]:
    """Sentences come in any order, among other lines. D lines, if there are any, are the H lines detokenised. Scores
    are base-2 logs."""
    found: dict[str, dict[int, list[Record]]] = {"H": defaultdict(list), "D": defaultdict(list)}
    for number, line in file.lines():
        if match := re.match(r"([HD])-(\d{1,9})\t([^\t]*)\t?(.*)", line):
            kind, sentence, score, text = match.groups()
            try:
                total = float(score) * math.log(2)
            except ValueError:
                total = math.nan
            if not math.isfinite(total):
                message = f"the score {score!r} is not a finite number; give fairseq's output{file.hint}"
                raise InputError(message, file.path, number)
            found[kind][int(sentence)].append(Record(number, int(sentence), join_subwords(text), total))
    lists = found["D"] or found["H"]
    for sentence in range(len(lists)):
        if sentence not in lists:
            raise InputError(f"sentence {sentence} has no candidate; give the whole output, every shard", file.path)
        yield from lists[sentence]


def foreign_list(file: TextFile, format: str) -> RecordList:
    if format == "fairseq":
        return RecordList(_fairseq(file), file.path, format, is_literal=False)
    line_format = _LINE_FORMATS[format]
    return RecordList(_by_line(file, line_format), file.path, format, line_format.is_literal)

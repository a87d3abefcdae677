"""Other systems' n-best lists, rewritten as Moses's. The system's own total becomes the feature `Score0`."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from featurefn.errors import InputError
from featurefn.io.escaping import escape
from featurefn.io.files import TextFile

SCORE = "Score0"

_BARS = "|||"


def _line(sentence: int, text: str, score: float, features: str = "", *rest: str) -> str:
    """Joins the subwords of subword-nmt and of SentencePiece."""
    text = text.replace(" ", "").replace("▁", " ") if "▁" in text else re.sub(r"@@( |$)", "", text)
    text = re.sub(r"[\n\r]", " ", text).replace(_BARS, escape(_BARS))
    features = features if f"{SCORE}=" in features else f"{features} {SCORE}= {score!r}"
    return f" {_BARS} ".join([str(sentence), text.strip(" "), features.strip(), repr(score), *rest])


def restore_bars(text: str) -> str:
    """The text of a rewritten line, as its system spelled it."""
    return text.replace(escape(_BARS), _BARS) if "&#124;" in text else text


def _marian(line: str, _: int) -> Iterator[str]:
    """Between text and features there may be links and word scores, both over subwords."""
    sentence, *fields, features, total = line.split(_BARS)
    while len(fields) > 1 and re.fullmatch(r"\s*(WordScores=.*|[-+\de., ]*)", fields[-1]):
        fields.pop()
    yield _line(int(sentence), _BARS.join(fields), float(total), re.sub(r"=(?=\S)", "= ", features))


def _sockeye(line: str, index: int) -> Iterator[str]:
    """A line per sentence. Scores are costs, with target factors' after them; an unfilled beam entry's is infinite."""
    record = json.loads(line)
    texts, costs = record.get("translations") or [record["translation"]], record.get("scores") or [record["score"]]
    scored = [
        (text, 0 - float(cost[0] if isinstance(cost, list) else cost)) for text, cost in zip(texts, costs, strict=True)
    ]
    for text, score in [pair for pair in scored if math.isfinite(pair[1])] or [(texts[0], 0.0)]:
        yield _line(index, text, score)


def _json(line: str, _: int) -> Iterator[str]:
    record = json.loads(line)
    features: dict[str, Any] = record.get("features", {})
    if any(re.search(r"[\s|]", name) for name in features):
        raise ValueError("a feature's name holds a space or a bar")
    spelled = " ".join(
        f"{name}= {' '.join(repr(float(v)) for v in (values if isinstance(values, list) else [values]))}"
        for name, values in features.items()
    )
    rest = (record[key].replace("\n", " ") for key in ("links", "tree") if key in record)
    yield _line(int(record["id"]), record["text"], float(record.get("score", 0)), spelled, *rest)


_BY_LINE: dict[str, tuple[Callable[[str, int], Iterator[str]], str]] = {
    "marian": (_marian, "`id ||| text ||| F0= score ||| total`"),
    "sockeye": (_sockeye, "the JSON of sockeye.translate --nbest-size"),
    "jsonl": (_json, '{"id": 0, "text": "...", "score": -1.5}'),
}


def _by_line(file: TextFile, format: str) -> Iterator[str]:
    (rewrite, form), index = _BY_LINE[format], 0
    for number, line in file.lines():
        try:
            yield from rewrite(line, index) if line.strip() else [""]
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"cannot read this line ({cause}); write {form}", file.path, number) from None
        index += bool(line.strip())


def _fairseq(file: TextFile) -> Iterator[str]:
    """Sentences come in any order, among other lines. D lines, if there are any, are the H lines detokenised."""
    found: dict[str, dict[int, list[str]]] = {"H": defaultdict(list), "D": defaultdict(list)}
    for number, line in file.lines():
        if match := re.match(r"([HD])-(\d{1,9})\t([^\t]*)\t?(.*)", line):
            try:
                score = float(match[3])
            except ValueError:
                score = math.nan
            if not math.isfinite(score):
                raise InputError(
                    f"the score {match[3]!r} is not a finite number; give fairseq's output", file.path, number
                )
            found[match[1]][int(match[2])].append(_line(int(match[2]), match[4], score))
    lists = found["D"] or found["H"]
    for sentence in range(len(lists)):
        if sentence not in lists:
            raise InputError(f"sentence {sentence} has no candidate; give the whole output, every shard", file.path)
        yield from lists[sentence]


def as_moses(file: TextFile, format: str) -> TextFile:
    """A list of one of the `LIST_FORMATS`, as a Moses list."""
    if format == "nbest":
        return file
    return TextFile(file.path, _fairseq(file) if format == "fairseq" else _by_line(file, format))

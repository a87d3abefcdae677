"""Word alignment with eflomal."""

import logging
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.runtime.extras import require
from featurefn.trees import Links, Sentences, read_links, read_text

log = logging.getLogger(__name__)

Link = tuple[int, int]

LONGEST = 1023  # words; eflomal gives a longer sentence no links

_NEIGHBOURS = (-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)


def symmetrise(forward: set[Link], backward: set[Link]) -> list[Link]:
    """grow-diag-final-and (Koehn et al., 2005)."""
    links = forward & backward
    spare = forward ^ backward
    sources = {source for source, _ in links}
    targets = {target for _, target in links}

    def add(link: Link) -> None:
        links.add(link)
        spare.discard(link)
        sources.add(link[0])
        targets.add(link[1])

    size = -1
    while size < (size := len(links)):
        for source, target in sorted(links):
            for link in ((source + down, target + right) for down, right in _NEIGHBOURS):
                if link in spare and not (link[0] in sources and link[1] in targets):
                    add(link)
    for link in *sorted(forward & spare), *sorted(backward & spare):
        if link[0] not in sources and link[1] not in targets:
            add(link)
    return sorted(links)


class _Window(NamedTuple):
    """The words of one pair that eflomal sees together."""

    pair: int
    source: range
    target: range
    linked: range  # the source words that take their links from it


def _share(length: int, start: float, end: float) -> range:
    return range(max(math.floor(start * length), 0), min(math.ceil(end * length), length))


def _windows(pair: int, n_source: int, n_target: int) -> Iterator[_Window]:
    """The whole pair if it is short enough. Otherwise equal shares of both sides, each widened by half on both ends,
    so that a word's translation is in its window unless it is hundreds of words from the diagonal."""
    if max(n_source, n_target) <= LONGEST:
        yield _Window(pair, range(n_source), range(n_target), range(n_source))
        return
    n = math.ceil(2 * max(n_source, n_target) / (LONGEST - 2))  # rounding may add a word on each end
    for part in range(n):
        start = (part - 0.5) / n
        end = (part + 1.5) / n
        linked = range(part * n_source // n, (part + 1) * n_source // n)
        yield _Window(pair, _share(n_source, start, end), _share(n_target, start, end), linked)


def _lines(text: Sentences, spans: Iterable[tuple[int, range]]) -> Iterator[str]:
    """Some words of each of these sentences. eflomal splits at any white space, so a word must have none."""
    spellings = ["_".join(word.split()) or "_" for word in text.symbols.strings]
    for sentence, span in spans:
        words = text.words[text.offsets[sentence] :][span.start : span.stop]
        yield " ".join(map(spellings.__getitem__, words.tolist()))


def _joined(windows: Sequence[_Window], links: Links) -> Iterator[set[Link]]:
    """Each pair's links, from those of its windows."""
    for _, own in groupby(zip(windows, _sets(links), strict=True), lambda found: found[0].pair):
        yield {
            (window.source[source], window.target[target])
            for window, found in own
            for source, target in found
            if window.source[source] in window.linked
        }


def _sets(links: Links) -> Iterator[set[Link]]:
    pairs = list(zip(links.source.tolist(), links.target.tolist(), strict=True))
    return (set(pairs[start:end]) for start, end in pairwise(links.offsets.tolist()))


def align(source: PathLike, target: PathLike, format: str | None = None) -> Iterator[str]:
    """A line of links for each pair of two files of trees or tokenised text. eflomal takes no seed, so runs differ."""
    aligner = require("eflomal", "align").Aligner()
    sources = read_text([source], format)
    targets = read_text([target], format)
    if len(sources) != len(targets) or not (len(sources.words) and len(targets.words)):
        raise InputError(f"has {len(targets)} sentences and {source} has {len(sources)}; give parallel text", target)
    lengths = list(zip(sources.lengths.tolist(), targets.lengths.tolist(), strict=True))
    if long := [number for number, both in enumerate(lengths, 1) if max(both) > LONGEST]:
        message = "aligning the pairs of over %d words in overlapping parts; there are %d, and the first is number %d"
        log.info(message, LONGEST, len(long), long[0])
    windows = [window for pair, both in enumerate(lengths) for window in _windows(pair, *both)]
    source_lines = _lines(sources, ((window.pair, window.source) for window in windows))
    target_lines = _lines(targets, ((window.pair, window.target) for window in windows))
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("forward", "backward")]
        aligner.align(source_lines, target_lines, *paths)
        directions = [_joined(windows, read_links(path)) for path in paths]
    return (" ".join(f"{s}-{t}" for s, t in links) for links in map(symmetrise, *directions, strict=True))

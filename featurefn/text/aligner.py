"""Word alignment with eflomal."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.runtime.extras import require
from featurefn.trees import Links, Sentences, read_links, read_text

Link = tuple[int, int]

_NEIGHBOURS = (-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)


def symmetrise(forward: set[Link], backward: set[Link]) -> list[Link]:
    """grow-diag-final-and (Koehn et al., 2005)."""
    links, spare = forward & backward, forward ^ backward
    sources, targets = {source for source, _ in links}, {target for _, target in links}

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


def _lines(text: Sentences) -> Iterator[str]:
    """eflomal splits at any white space, so a word must have none."""
    return (" ".join("_".join(word.split()) or "_" for word in words) for words in text.tokens())


def _sets(links: Links) -> Iterator[set[Link]]:
    pairs = list(zip(links.source.tolist(), links.target.tolist(), strict=True))
    return (set(pairs[start:end]) for start, end in pairwise(links.offsets.tolist()))


def align(source: PathLike, target: PathLike, format: str | None = None) -> Iterator[str]:
    """A line of links for each pair of two files of trees or tokenised text. eflomal takes no seed, so runs differ."""
    aligner = require("eflomal", "align").Aligner()
    sides = [read_text([path], format) for path in (source, target)]
    if len(sides[0]) != len(sides[1]) or not all(len(side.words) for side in sides):
        raise InputError(f"has {len(sides[1])} sentences and {source} has {len(sides[0])}; give parallel text", target)
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("forward", "backward")]
        aligner.align(*map(_lines, sides), *paths)
        directions = [_sets(read_links(path)) for path in paths]
    return (" ".join(f"{s}-{t}" for s, t in links) for links in map(symmetrise, *directions, strict=False))

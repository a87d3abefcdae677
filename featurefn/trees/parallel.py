"""Aligned pairs of trees."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from cython_ext.scan.links import scan_links
from featurefn.errors import InputError
from featurefn.io.files import PathLike, TextFile
from featurefn.trees.columns import Links, Trees
from featurefn.trees.pairing import check_lengths
from featurefn.trees.readers import read_trees


@dataclass(frozen=True)
class ParallelTrees:
    """Source trees, their translations, and the links between the words of each pair."""

    source: Trees
    target: Trees
    links: Links

    def __len__(self) -> int:
        return len(self.source)

    def take(self, pairs: ArrayLike) -> ParallelTrees:
        return ParallelTrees(self.source.take(pairs), self.target.take(pairs), self.links.take(pairs))


def read_links(path: PathLike) -> Links:
    """An alignment per line, as `source-target` word indices from 0."""
    parts = []
    for block in TextFile(path).blocks():
        with block.located():
            parts.append(Links(**scan_links(block.data)))
    return Links.join(parts or [Links(**scan_links(b""))])


def read_parallel(
    source: PathLike, target: PathLike, links: PathLike, format: str | None = None, morphology: bool = False
) -> ParallelTrees:
    """Two files of trees and their alignment, checked against each other. `morphology` is for the target."""
    pairs = ParallelTrees(
        read_trees(source, format, for_insertion=True),
        read_trees(target, format, morphology=morphology, for_insertion=True),
        read_links(links),
    )
    for path, count in (target, len(pairs.target)), (links, len(pairs.links)):
        if count != len(pairs):
            remedy = "give parallel files, in which an empty line counts as a sentence"
            raise InputError(f"has {count} sentences, but {source} has {len(pairs)}; {remedy}", path)
    check_lengths(pairs.source.lengths, source, pairs.target.lengths, target)
    if fault := pairs.links.outside(pairs.source.lengths, pairs.target.lengths):
        raise InputError(f"{fault[1]}; align these same tokens, source first", links, fault[0] + 1)
    return pairs

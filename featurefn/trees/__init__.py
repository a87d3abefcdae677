"""Sentences, dependency trees and word links as integer columns, and their file formats."""

from featurefn.trees.columns import Links, Sentences, Trees
from featurefn.trees.parallel import ParallelTrees, read_links, read_parallel
from featurefn.trees.readers import parse_brackets, read_text, read_trees, stream_trees
from featurefn.trees.writers import to_brackets, to_conllu, to_xml

__all__ = [
    "Links",
    "ParallelTrees",
    "Sentences",
    "Trees",
    "parse_brackets",
    "read_links",
    "read_parallel",
    "read_text",
    "read_trees",
    "stream_trees",
    "to_brackets",
    "to_conllu",
    "to_xml",
]

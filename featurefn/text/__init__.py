"""From plain text to trees and links, and back."""

from featurefn.text.aligner import align
from featurefn.text.parser import Parser

__all__ = ["Parser", "align"]

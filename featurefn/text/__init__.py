"""From plain text to trees and links, and back."""

from featurefn.text.parser import Parser
lazy from featurefn.text.aligner import align

__all__ = ["Parser", "align"]

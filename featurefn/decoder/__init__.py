"""A dependency tree-to-tree decoder with flexible non-terminals."""

from featurefn.decoder.feature import SearchSettings
from featurefn.decoder.files import decode_file
from featurefn.decoder.search import Decoded, Decoder

__all__ = ["Decoded", "Decoder", "SearchSettings", "decode_file"]

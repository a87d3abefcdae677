"""Moses n-best lists: reading them, adding features, and ranking them."""

from featurefn.nbest.lists import NBest, stream_nbest
from featurefn.nbest.model import ListModel, ScoredLists
from featurefn.nbest.outputs import stream_output
from featurefn.nbest.rescoring import rescore

__all__ = ["ListModel", "NBest", "ScoredLists", "rescore", "stream_nbest", "stream_output"]

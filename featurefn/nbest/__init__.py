"""Candidate translations: reading them from any format, adding features, and ranking them."""

from featurefn.nbest.candidates import NBest
from featurefn.nbest.lists import stream_nbest
from featurefn.nbest.model import ListModel, ListOptions, ScoredLists
from featurefn.nbest.outputs import Reading, stream_output
from featurefn.nbest.rescoring import rescore

__all__ = ["ListModel", "ListOptions", "NBest", "Reading", "ScoredLists", "rescore", "stream_nbest", "stream_output"]

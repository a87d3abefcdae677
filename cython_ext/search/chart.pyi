from cython_ext.search.hypergraph import Hypergraph
from cython_ext.search.scoring import Scoring

class Chart:
    def __init__(self, graph: Hypergraph, scoring: Scoring, most_twins: int) -> None: ...

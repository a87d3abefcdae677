"""The search for one sentence's translations, without the GIL. `featurefn.decoder` takes it through its steps:

1. `matching`: the source sides of rules that cover each span
2. `sides`: their target sides, and the table limit
3. `floating`: the positions that floating subtrees may take in those
4. `hypergraph`: an edge for each rule with its floating subtrees in place
5. `chart`: cube pruning, with the features' scorers called through `scoring`
6. `kbest`: the best derivations, and their trees and scores

`scorer` is the protocol of features. `ngram_scorer` and `tree_scorer` follow it for the language models.
"""

"""Random inputs, and the definitions written out plainly over nested lists, to compare the kernels with."""

from collections import Counter

import numpy as np

from featurefn.network import Predictor

WORDS, TAGS, LABELS = list("abcdefgh"), ["N", "V", "D"], ["sb", "oa", "nk", "mo"]
ACTIVATIONS = {
    "identity": lambda x: x,
    "rectifier": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "hardtanh": lambda x: np.clip(x, -1, 1),
}


def random_heads(rng, n):
    """Any forest: arcs may cross, and there may be several roots."""
    order, heads = rng.sample(range(n), n), [-1] * n
    for place, word in enumerate(order[1:], 1):
        heads[word] = -1 if rng.random() < 0.05 else rng.choice(order[:place])
    return heads


def conll(rng, heads):
    return "".join(
        f"{number}\t{rng.choice(WORDS)}\t_\t_\t{rng.choice(TAGS)}\t_\t{head + 1}\t{rng.choice(LABELS)}\t_\t_\n"
        for number, head in enumerate(heads, 1)
    )


def ancestors(heads, word):
    return [] if heads[word] < 0 else [heads[word], *ancestors(heads, heads[word])]


def lifted(heads):
    heads = list(heads)
    while offenders := [
        (abs(head - word), word)
        for word, head in enumerate(heads)
        if head >= 0 and any(head not in ancestors(heads, w) for w in range(min(word, head) + 1, max(word, head)))
    ]:
        word = min(offenders)[1]
        heads[word] = heads[heads[word]]
    return heads


def random_node(rng, depth=3):
    """[label, children...]; some nodes are headless, and some have several preterminals."""
    children = [random_node(rng, depth - 1) for _ in range(rng.randint(0, depth))]
    for _ in range(rng.choice([0, 1, 1, 1, 1, 2]) or not children):
        children.insert(rng.randint(0, len(children)), [rng.choice(TAGS), rng.choice(WORDS)])
    return [rng.choice(LABELS), *children]


def random_pieces(rng):
    return [random_node(rng) if rng.random() < 0.8 else ["N", rng.choice(WORDS)] for _ in range(rng.randint(1, 3))]


def show(node):
    return node if isinstance(node, str) else f"[{' '.join(map(show, node))}]"


def glued(pieces):
    tree = ["Q", ["SSTART", "<s>"]]
    for piece in pieces:
        tree = ["Q", tree, piece]
    return show(["Q", tree, ["SEND", "</s>"]])


def is_preterminal(node):
    return isinstance(node[1], str)


def head_of(node):
    return next((child[1] for child in node[1:] if is_preterminal(child)), "<dummy_head>")


def rdlm_events(pieces, left, right, up):
    """Word events and label events as tuples of strings."""
    start, stop, root, marker = ((f"<{name}_head>", f"<{name}_label>") for name in ("start", "stop", "root", "head"))
    words, labels = [], []

    def context(before, after, above):
        groups = ([start] * left + before)[len(before) :], (after + [stop] * right)[:right], ([root] * up + above)[-up:]
        return tuple(pair[part] for group in groups for part in (0, 1) for pair in group)

    def visit(node, entry, before, after, above):
        labels.append((*context(before, after, above), entry[1]))
        if not entry[0].endswith("_head>"):
            words.append((*context(before, after, above), entry[1], entry[0]))
        if node:
            children = [(None, marker) if is_preterminal(c) else (c, (head_of(c), c[0])) for c in node[1:]]
            children = [(None, start)] * (right > 0) + children + [(None, stop)] * (left > 0)
            entries = [pair for _, pair in children]
            for i, (child, pair) in enumerate(children):
                visit(child, pair, entries[:i], entries[i + 1 :], [*above, entry])

    for piece in pieces:
        if is_preterminal(piece):
            words.append((*context([], [], []), f"<null_{2 * (left + right + up)}>", piece[1]))
        else:
            visit(piece, (head_of(piece), piece[0]), [], [], [])
    return words, labels


def head_chains(nodes, above=()):
    chains = Counter()
    for node in nodes:
        head = node[1] if is_preterminal(node) else head_of(node)
        path = above if head == "<dummy_head>" else (*above, head)
        if path != above:
            chains.update(path[-length:] for length in range(1, min(len(path), 4) + 1))
        if not is_preterminal(node):
            chains += head_chains([child for child in node[1:] if not is_preterminal(child)], path)
    return chains


def random_predictor(seed, slots, inputs, outputs, activation="rectifier", widths=(70,), kernel=None):
    rng, embedding = np.random.default_rng(seed), 7
    shapes = {"embeddings": (inputs, embedding), "output_weights": (outputs, widths[-1]), "output_bias": (outputs,)}
    for number, (before, width) in enumerate(zip((slots * embedding, *widths), widths, strict=False), 1):
        shapes |= {f"weights{number}": (before, width), f"bias{number}": (width,)}
    return Predictor({k: rng.normal(0, 0.4, shape).astype("f") for k, shape in shapes.items()}, activation, kernel)


def all_scores(network, contexts):
    """[n, outputs], unnormalised, in float64."""
    arrays = {name: array.astype(float) for name, array in network.arrays.items()}
    x = arrays["embeddings"][contexts].reshape(len(contexts), -1)
    for number in (1, 2) if "weights2" in arrays else (1,):
        x = ACTIVATIONS[network.activation](x @ arrays[f"weights{number}"] + arrays[f"bias{number}"])
    return x @ arrays["output_weights"].T + arrays["output_bias"]

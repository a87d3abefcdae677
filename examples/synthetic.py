"""A synthetic parallel treebank and n-best lists, from a seeded grammar. No real language or decoder is involved.

The source has English word order. The target puts the verb last and most adjectives after their noun; its
articles and adjectives agree in gender, number and case, and its verbs with their subject. The lists imitate a
chart decoder that has a bigram model, and so cannot see agreement or order at a distance.

    python examples/synthetic.py FOLDER [TRAINING_PAIRS [HELD_OUT_PAIRS]]
"""

import math
import random
import sys
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

# Each noun's translation and gender.
ANIMALS = {
    "owl": ("ulv", 0), "cat": ("mirr", 1), "dog": ("barg", 0), "fox": ("renn", 1), "hen": ("gall", 1),
    "bear": ("orsk", 0), "goat": ("kapr", 1), "horse": ("hest", 0), "crow": ("korv", 0), "frog": ("padd", 1),
}  # fmt: skip
FOODS = {"apple": ("pomm", 1), "seed": ("sem", 0), "root": ("rad", 1), "nut": ("nuk", 0), "leaf": ("foll", 1)}
PLACES = {"barn": ("lad", 1), "field": ("akr", 0), "river": ("flod", 1), "wood": ("skog", 0), "hill": ("koll", 1)}
# Each verb's translation and objects.
VERBS = {
    "eat": ("spis", FOODS), "hide": ("gom", FOODS), "cook": ("kok", FOODS), "follow": ("folg", ANIMALS),
    "hear": ("hor", ANIMALS), "greet": ("hils", ANIMALS), "visit": ("besok", PLACES), "paint": ("mal", PLACES),
}  # fmt: skip
ADJECTIVES = {"old": "gaml", "small": "lill", "big": "stor", "red": "rod", "wild": "vild", "grey": "grav"}
BEFORE_NOUN = {"old", "small"}
PREPOSITIONS = {"near": "ved", "behind": "bak", "in": "inni"}
ADVERBS = {"often": "ofta", "never": "aldri", "quietly": "stilt"}
CASE_ENDINGS = {"nsubj": "", "obj": "n", "obl": "m", "nmod": "m"}

INI = """\
[feature]
WordPenalty
Distortion
PhraseDictionaryMemory name=TranslationModel0 num-features=1 path=rules
KENLM name=LM0 path=bigram.arpa

[weight]
LM0= 0.3
WordPenalty0= -0.3
TranslationModel0= 0.3
Distortion0= 0.1
"""


@dataclass(eq=False)
class Node:
    lemma: str
    tag: str
    label: str
    plural: bool = False  # of the noun that it agrees with
    left: list[Node] = field(default_factory=list)
    right: list[Node] = field(default_factory=list)
    form: str = ""
    source: Node | None = None

    def words(self, head=None):
        """(node, its head) in sentence order."""
        before = [pair for child in self.left for pair in child.words(self)]
        return [*before, (self, head), *(pair for child in self.right for pair in child.words(self))]


def noun_phrase(rng, nouns, label):
    noun = Node(rng.choice(list(nouns)), "N", label, rng.random() < 0.4)
    noun.form = noun.lemma + "s" * noun.plural
    if label in ("obl", "nmod"):
        noun.left.append(Node(rng.choice(list(PREPOSITIONS)), "P", "case"))
    noun.left.append(Node("the", "D", "det"))
    noun.left += [Node(word, "A", "amod") for word in rng.sample(list(ADJECTIVES), rng.choice([0, 1, 1, 2]))]
    if label == "nsubj" and rng.random() < 0.3:
        noun.right.append(noun_phrase(rng, PLACES, "nmod"))
    return noun


def source_tree(rng):
    subject = noun_phrase(rng, ANIMALS, "nsubj")
    verb = Node(rng.choice(list(VERBS)), "V", "root", subject.plural, [subject])
    verb.form = verb.lemma + "s" * (not verb.plural)
    if rng.random() < 0.4:
        verb.left.append(Node(rng.choice(list(ADVERBS)), "R", "advmod"))
    verb.right.append(noun_phrase(rng, VERBS[verb.lemma][1], "obj"))
    if rng.random() < 0.5:
        verb.right.append(noun_phrase(rng, PLACES, "obl"))
    verb.right.append(Node(".", "S", "punct"))
    return verb


def target_form(node, head, slip):
    """The node's translation. Each choice of ending goes wrong when `slip()` says so."""
    nouns = ANIMALS | FOODS | PLACES
    if node.tag == "N":
        return nouns[node.lemma][0] + ("ar" if node.plural else "")
    if node.tag == "V":
        return VERBS[node.lemma][0] + ("en" if node.plural != slip() else "et")
    if node.tag in "DA":
        vowel = "oaie"[(nouns[head.lemma][1] != slip()) + 2 * head.plural]
        return ADJECTIVES.get(node.lemma, "d") + vowel + CASE_ENDINGS["obj" if slip() else head.label]
    return (PREPOSITIONS | ADVERBS).get(node.lemma, node.lemma)


def translate(rng, node, error_rate, head=None):
    def slip():
        return rng.random() < error_rate

    result = Node(node.lemma, node.tag, node.label, form=target_form(node, head, slip), source=node)
    for child in [*node.left, *node.right]:
        after = child.label in ("nmod", "punct") or (child.tag == "A" and child.lemma not in BEFORE_NOUN)
        if child.tag in "NAR" and slip():
            after = not after
        (result.right if after else result.left).append(translate(rng, child, error_rate, node))
    if node.tag == "V" and not slip():
        result.left.sort(key=lambda child: ["nsubj", "obl", "obj", "advmod"].index(child.label))
    return result


def conllu(tree):
    words = tree.words()
    numbers = {None: 0} | {node: number for number, (node, _) in enumerate(words, 1)}
    return "".join(
        f"{numbers[node]}\t{node.form or node.lemma}\t_\t_\t{node.tag}\t_\t{numbers[head]}\t{node.label}\t_\t_\n"
        for node, head in words
    )


def brackets(node):
    parts = [*map(brackets, node.left), f"[{node.tag} {node.form}]", *map(brackets, node.right)]
    return f"[{node.label} {' '.join(parts)}]"


def source_positions(source, target):
    positions = {node: index for index, (node, _) in enumerate(source.words())}
    return [positions[node.source] for node, _ in target.words()]


def bigrams(tree):
    return list(pairwise(["<s>", *(node.form for node, _ in tree.words()), "</s>"]))


def nbest_lines(rng, number, source, pairs, singles):
    lines = {}
    for _ in range(30):
        tree = translate(rng, source, 0.15)
        text = " ".join(node.form for node, _ in tree.words())
        positions = source_positions(source, tree)
        lm = sum(math.log((pairs[pair] + 0.1) / (singles[pair[0]] + 0.1 * len(singles))) for pair in bigrams(tree))
        rules = -rng.gammavariate(len(positions), 0.5)
        jumps = sum(abs(b - a - 1) for a, b in pairwise(positions))
        total = 0.3 * (lm + len(positions) + rules) - 0.1 * jumps
        links = " ".join(f"{s + 1}-{t + 1}" for t, s in enumerate([-1, *positions, len(positions)], -1))
        glued = f"[Q [SSTART <s>] [sent {brackets(tree)}] [SEND </s>]]"
        lines[text] = (
            -total,
            f"{number} ||| {text} ||| LM0= {lm:.4f} WordPenalty0= {-len(positions)} TranslationModel0= {rules:.4f} "
            f"Distortion0= {-jumps} ||| {total:.4f} ||| {links} ||| {glued}\n",
        )
    return [line for _, line in sorted(lines.values())]


def generate(folder, train=2000, held_out=150, seed=1):
    """Writes {train,dev,test}.{src.conllu,tgt.conllu,align}, {dev,test}.nbest and moses.ini."""
    rng = random.Random(seed)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "moses.ini").write_text(INI)
    for split, size in ("train", train), ("dev", held_out), ("test", held_out):
        sources = [source_tree(rng) for _ in range(size)]
        targets = [translate(rng, source, 0.01 * (split == "train")) for source in sources]
        (folder / f"{split}.src.conllu").write_text("".join(conllu(tree) + "\n" for tree in sources))
        (folder / f"{split}.tgt.conllu").write_text("".join(conllu(tree) + "\n" for tree in targets))
        links = (enumerate(source_positions(*pair)) for pair in zip(sources, targets, strict=True))
        (folder / f"{split}.align").write_text("".join(" ".join(f"{s}-{t}" for t, s in row) + "\n" for row in links))
        if split == "train":
            pairs = Counter(pair for tree in targets for pair in bigrams(tree))
            singles = Counter(first for first, _ in pairs.elements())
        else:
            lists = (nbest_lines(rng, number, source, pairs, singles) for number, source in enumerate(sources))
            (folder / f"{split}.nbest").write_text("".join(line for lines in lists for line in lines))


if __name__ == "__main__":
    generate(sys.argv[1], *map(int, sys.argv[2:]))

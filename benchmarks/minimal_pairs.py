"""Copies of reference trees with one word changed. They rely on a parser's lemmas and morphology, and on the
labels of TIGER or Universal Dependencies."""

import random
import string
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

SUBJECTS = {"sb", "nsubj"}
OBJECTS = {"oa", "obj"}
MODIFIERS = {"nk", "det", "amod"}


@dataclass(frozen=True)
class Word:
    row: int
    form: str
    lemma: str
    tag: str
    feats: str
    label: str
    dependents: frozenset

    @property
    def features(self):
        return dict(feature.split("=") for feature in self.feats.split("|") if "=" in feature)

    @property
    def agreement(self):
        """What the word must agree in, if it agrees with its noun or subject."""
        features = self.features
        if self.label in MODIFIERS and self.tag in ("ART", "ADJA", "DET", "ADJ") and "Case" in features:
            return features["Case"], features.get("Number"), features.get("Number") == "Sing" and features.get("Gender")
        if features.get("VerbForm") == "Fin" and self.dependents & SUBJECTS:
            return features.get("Number"), features.get("Person")
        return None


def sentences(trees):
    names = trees.symbols.strings
    for first, end in zip(trees.offsets, trees.offsets[1:], strict=False):
        below = defaultdict(set)
        for row in range(first, end):
            below[first + trees.heads[row]].add(names[trees.labels[row]])
        columns = trees.words, trees.lemmas, trees.tags, trees.feats, trees.labels
        yield [Word(row, *(names[c[row]] for c in columns), frozenset(below[row])) for row in range(first, end)]


class Corruptions:
    """Each method gives the forms that could spoil a word. Real ones were seen five times or more in training."""

    def __init__(self, train, known):
        self.known = known
        self.rng = random.Random(1)
        self.counts = Counter()
        self.with_object = Counter()
        self.readings = defaultdict(Counter)
        self.paradigms = defaultdict(set)
        self.verbs = defaultdict(set)
        for word in (word for sentence in sentences(train) for word in sentence):
            self.counts[word.form] += 1
            self.with_object[word.form] += bool(word.dependents & OBJECTS)
            if word.agreement:
                self.readings[word.form][word.agreement] += 1
                self.paradigms[word.lemma, word.tag, word.form[0].isupper()].add(word.form)
            if word.tag in ("VVFIN", "VERB"):
                self.verbs[word.feats].add(word.form)

    def _usable(self, forms):
        return sorted(form for form in forms if self.counts[form] >= 5 and form in self.known)

    def agreement(self, word):
        """Another form of the lemma, which under 2% of the time has the case, number and gender needed here."""
        if not word.agreement:
            return []
        forms = self._usable(self.paradigms[word.lemma, word.tag, word.form[0].isupper()] - {word.form})
        return [form for form in forms if self.readings[form][word.agreement] < 0.02 * self.readings[form].total()]

    def arguments(self, word):
        """Of the verbs with this morphology that take an object rarely (if it has one) or mostly (if not), the one
        nearest in frequency."""
        if word.tag not in ("VVFIN", "VERB"):
            return []
        low, high = (0, 0.1) if word.dependents & OBJECTS else (0.8, 1)
        forms = self._usable(self.verbs[word.feats] - {word.form})
        forms = [form for form in forms if low <= self.with_object[form] / self.counts[form] <= high]
        return sorted(forms, key=lambda form: abs(self.counts[form] - self.counts[word.form]))[:1]

    def nonsense(self, word):
        """Random letters, as many as the word has and at least three."""
        form = "".join(self.rng.choices(string.ascii_lowercase, k=max(len(word.form), 3)))
        return [form] * (form not in self.counts)

    def pairs(self, trees, corrupt):
        """Originals, and copies with one known word spoiled: a pair for each sentence that allows one."""
        kept = []
        words = trees.words.copy()
        for index, sentence in enumerate(sentences(trees)):
            if choices := [(word, forms) for word in sentence if word.form in self.known and (forms := corrupt(word))]:
                word, forms = self.rng.choice(choices)
                words[word.row] = trees.symbols.add(self.rng.choice(forms))
                kept.append(index)
        return trees.take(kept), replace(trees, words=words).take(kept)

"""How well each kind of rule lets the decoder reach the references of a dev set.

The oracle searches with a feature that counts the reference's n-grams, so its BLEU is a lower bound.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from common import markdown

import tuning
from cython_ext.containers.memo import FunctionMemo
from featurefn.decoder import Decoder
from featurefn.decoder.feature import START_WEIGHTS
from featurefn.features import IncrementalFeature, Translations
from featurefn.lm.framing import RESERVED
from featurefn.lm.search import ngram_scorer
from featurefn.rules.extraction import ExtractionSettings, extract_rules
from featurefn.symbols import Vocabulary
from featurefn.trees import Sentences, read_parallel, read_trees

SETTINGS = {
    "spans of the tree only": ExtractionSettings(short_spans=0, soft_links=False),
    "with soft links": ExtractionSettings(short_spans=0),
    "with short spans too (default)": ExtractionSettings(),
}


class Oracle(IncrementalFeature):
    """For each word, +1 per n-gram of the reference that it ends, and -1.5. Set `reference` for each sentence."""

    names = ("matches",)
    state_width = 6
    reference = ()

    def estimate(self, rules):
        return np.array([[sum(2 * (w in self.reference) - 1.5 for w in words if w)] for words in rules.text.tokens()])

    def for_sentence(self, rules):
        vocabulary = Vocabulary(dict.fromkeys([*RESERVED, *self.reference]))
        ids = vocabulary.lookup(["<s>"] * 3 + [*self.reference, "</s>"])
        windows = np.lib.stride_tricks.sliding_window_view(ids, 4)[:, ::-1]

        def score(grams):
            return np.logical_and.accumulate(grams[:, None, ::-1] == windows, axis=2).sum(axis=2).max(axis=1) - 1.5

        return ngram_scorer(rules.text, vocabulary, FunctionMemo(4, score), -1)


@click.command(help=__doc__)
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--dev", nargs=2, required=True, metavar="SRC REF")
@click.option("--sentences", default=200, help="How many of dev to use.")
def main(train, dev, sentences):
    pairs = read_parallel(*train)
    source = read_trees(dev[0])
    rows = []
    numbers = np.arange(min(sentences, len(source)), dtype=np.int32)
    for name, settings in SETTINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            extract_rules(pairs, Path(folder, "rules"), settings)
            weights = " ".join(map(str, START_WEIGHTS.values()))
            lines = f"TreeRules path=rules insertion=all\n__main__:Oracle\n[weight]\nTreeRules0= {weights}\nOracle0= 5"
            Path(folder, "ini").write_text(f"[feature]\n{lines}\n")
            decoder = Decoder(Path(folder, "ini"))
        references = tuning.References.read(dev[1], symbols=decoder.table.symbols)
        texts = []
        exact = 0
        for number, reference in zip(numbers, references.text.tokens(), strict=False):
            decoder.model.computed["Oracle0"].reference = reference
            lists = decoder.translate(source.take([number]), 100).translations
            found = tuning.BLEU().statistics(Translations(lists.text, np.full(len(lists), number)), references)
            # The feature does not clip repeats, so choose among its best by smoothed sentence BLEU.
            texts.append(lists.text.take([tuning.BLEU().score(found + 1).argmax()]).plain)
            exact += reference in lists.text.tokens()
        statistics = tuning.BLEU().statistics(Translations(Sentences.join(texts), numbers), references)
        bleu = tuning.BLEU().score(statistics.sum(axis=0))
        rows.append([name, f"{len(decoder.table.arrays['scores']):,}", f"{exact / len(numbers):.1%}", f"{bleu:.1f}"])
    print(markdown(["Rules", "Number", "References reached", "Oracle BLEU"], rows))


if __name__ == "__main__":
    main()

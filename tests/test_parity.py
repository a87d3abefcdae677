"""Parity with Moses (commit 3445289) on small cases, so that it is checked without the shared corpora.

The inputs, here and in parity/, are invented for these tests. Every expected number was printed by Moses:

- the vocabulary by extract_vocab.py, and the events by extract_syntactic_ngrams.py;
- BLEU and HWCM statistics by extractor, and corpus scores by evaluator;
- weights and each epoch's score by kbmira --no-shuffle, with -C and -J as listed. Its test for equal feature vectors,
  which compares a vector with itself and so drops distinct candidates, was corrected first.

Never replace one with featurefn's own output.
"""

from pathlib import Path

import numpy as np
import pytest

from featurefn.features import Translations
from featurefn.features.config import read_config
from featurefn.symbols import Vocabulary
from featurefn.trees import parse_brackets
from rdlm.events import Context, extract_events
from rdlm.vocabulary import tree_vocabularies
from tuning import BLEU, HWCM, MiraSettings, References, evaluate, tune

FOLDER = Path(__file__).parent / "parity"
NBEST = FOLDER / "list.nbest"  # five sentences with four candidates each
REFERENCE = FOLDER / "reference.trees"
SECOND_REFERENCE = FOLDER / "second-reference.txt"
START = "[weight]\nLM0= 0.02\nTM0= 0.1\nWordPenalty0= 0.1\n"

TREE = "[sent [root [sb [det [D the]] [mod [A old]] [N potter]] [V mends] [ob [det [D the]] [N jug]] [adv [R today]]]]"
VOCABULARY = [
    *("<unk>", "<null>", "<null_label>", "<null_head>"),  # 0 to 3
    *("<head_label>", "<root_label>", "<start_label>", "<stop_label>"),  # 4 to 7
    *("<head_head>", "<root_head>", "<start_head>", "<dummy_head>", "<stop_head>"),  # 8 to 12
    *(f"<null_{slot}>" for slot in range(30)),  # 13 to 42
    *("det", "sent", "root", "sb", "mod", "ob", "adv"),  # 43 to 49
    *("N", "D", "V", "A", "R"),  # 50 to 54
    *("the", "mends", "potter", "old", "jug", "today"),  # 55 to 60
]
PREDICTED_LABELS = ["<unk>", "<head_label>", "<start_label>", "<stop_label>", *VOCABULARY[43:50]]

# Events for contexts of (left, right, up). A row has the words, then the labels, of the left siblings, of the right
# siblings and of the ancestors. A word event ends in its own label and word, a label event in one of PREDICTED_LABELS.
WORDS_3_0_2 = [
    [10, 10, 10, 6, 6, 6, 9, 11, 5, 44, 45, 56],
    [10, 10, 10, 6, 6, 6, 11, 56, 44, 45, 46, 57],
    [10, 10, 10, 6, 6, 6, 56, 57, 45, 46, 43, 55],
    [10, 10, 55, 6, 6, 43, 56, 57, 45, 46, 47, 58],
    [10, 57, 8, 6, 46, 4, 11, 56, 44, 45, 48, 50],
    [10, 10, 10, 6, 6, 6, 56, 50, 45, 48, 43, 55],
    [57, 8, 50, 46, 4, 48, 11, 56, 44, 45, 49, 54],
]
LABELS_3_0_2 = [
    [10, 10, 10, 6, 6, 6, 9, 9, 5, 5, 5],
    [10, 10, 10, 6, 6, 6, 9, 11, 5, 44, 6],
    [10, 10, 10, 6, 6, 6, 11, 56, 44, 45, 7],
    [10, 10, 10, 6, 6, 6, 56, 57, 45, 46, 4],
    [10, 10, 10, 6, 6, 6, 57, 55, 46, 43, 1],
    [10, 10, 8, 6, 6, 4, 57, 55, 46, 43, 3],
    [10, 10, 55, 6, 6, 43, 56, 57, 45, 46, 8],
    [10, 10, 10, 6, 6, 6, 57, 58, 46, 47, 1],
    [10, 10, 8, 6, 6, 4, 57, 58, 46, 47, 3],
    [10, 55, 58, 6, 43, 47, 56, 57, 45, 46, 1],
    [55, 58, 8, 43, 47, 4, 56, 57, 45, 46, 3],
    [10, 10, 57, 6, 6, 46, 11, 56, 44, 45, 1],
    [10, 57, 8, 6, 46, 4, 11, 56, 44, 45, 9],
    [10, 10, 10, 6, 6, 6, 56, 50, 45, 48, 4],
    [10, 10, 10, 6, 6, 6, 50, 55, 48, 43, 1],
    [10, 10, 8, 6, 6, 4, 50, 55, 48, 43, 3],
    [10, 10, 55, 6, 6, 43, 56, 50, 45, 48, 1],
    [10, 55, 8, 6, 43, 4, 56, 50, 45, 48, 3],
    [57, 8, 50, 46, 4, 48, 11, 56, 44, 45, 10],
    [10, 10, 10, 6, 6, 6, 56, 54, 45, 49, 1],
    [10, 10, 8, 6, 6, 4, 56, 54, 45, 49, 3],
    [8, 50, 54, 4, 48, 49, 11, 56, 44, 45, 3],
    [10, 10, 56, 6, 6, 45, 9, 11, 5, 44, 3],
]
WORDS_2_2_3 = [
    [10, 10, 6, 6, 12, 12, 7, 7, 9, 9, 11, 5, 5, 44, 45, 56],
    [10, 10, 6, 6, 8, 50, 4, 48, 9, 11, 56, 5, 44, 45, 46, 57],
    [10, 10, 6, 6, 58, 8, 47, 4, 11, 56, 57, 44, 45, 46, 43, 55],
    [10, 55, 6, 43, 8, 12, 4, 7, 11, 56, 57, 44, 45, 46, 47, 58],
    [57, 8, 46, 4, 54, 12, 49, 7, 9, 11, 56, 5, 44, 45, 48, 50],
    [10, 10, 6, 6, 8, 12, 4, 7, 11, 56, 50, 44, 45, 48, 43, 55],
    [8, 50, 4, 48, 12, 12, 7, 7, 9, 11, 56, 5, 44, 45, 49, 54],
]
LABELS_2_2_3 = [
    [10, 10, 6, 6, 12, 12, 7, 7, 9, 9, 9, 5, 5, 5, 5],
    [10, 10, 6, 6, 56, 12, 45, 7, 9, 9, 11, 5, 5, 44, 2],
    [10, 10, 6, 6, 12, 12, 7, 7, 9, 9, 11, 5, 5, 44, 6],
    [10, 10, 6, 6, 57, 8, 46, 4, 9, 11, 56, 5, 44, 45, 2],
    [10, 10, 6, 6, 8, 50, 4, 48, 9, 11, 56, 5, 44, 45, 7],
    [10, 10, 6, 6, 55, 58, 43, 47, 11, 56, 57, 44, 45, 46, 2],
    [10, 10, 6, 6, 58, 8, 47, 4, 11, 56, 57, 44, 45, 46, 4],
    [10, 10, 6, 6, 8, 12, 4, 7, 56, 57, 55, 45, 46, 43, 2],
    [10, 10, 6, 6, 12, 12, 7, 7, 56, 57, 55, 45, 46, 43, 1],
    [10, 8, 6, 4, 12, 12, 7, 7, 56, 57, 55, 45, 46, 43, 3],
    [10, 55, 6, 43, 8, 12, 4, 7, 11, 56, 57, 44, 45, 46, 8],
    [10, 10, 6, 6, 8, 12, 4, 7, 56, 57, 58, 45, 46, 47, 2],
    [10, 10, 6, 6, 12, 12, 7, 7, 56, 57, 58, 45, 46, 47, 1],
    [10, 8, 6, 4, 12, 12, 7, 7, 56, 57, 58, 45, 46, 47, 3],
    [55, 58, 43, 47, 12, 12, 7, 7, 11, 56, 57, 44, 45, 46, 1],
    [58, 8, 47, 4, 12, 12, 7, 7, 11, 56, 57, 44, 45, 46, 3],
    [10, 57, 6, 46, 50, 54, 48, 49, 9, 11, 56, 5, 44, 45, 1],
    [57, 8, 46, 4, 54, 12, 49, 7, 9, 11, 56, 5, 44, 45, 9],
    [10, 10, 6, 6, 55, 8, 43, 4, 11, 56, 50, 44, 45, 48, 2],
    [10, 10, 6, 6, 8, 12, 4, 7, 11, 56, 50, 44, 45, 48, 4],
    [10, 10, 6, 6, 8, 12, 4, 7, 56, 50, 55, 45, 48, 43, 2],
    [10, 10, 6, 6, 12, 12, 7, 7, 56, 50, 55, 45, 48, 43, 1],
    [10, 8, 6, 4, 12, 12, 7, 7, 56, 50, 55, 45, 48, 43, 3],
    [10, 55, 6, 43, 12, 12, 7, 7, 11, 56, 50, 44, 45, 48, 1],
    [55, 8, 43, 4, 12, 12, 7, 7, 11, 56, 50, 44, 45, 48, 3],
    [8, 50, 4, 48, 12, 12, 7, 7, 9, 11, 56, 5, 44, 45, 10],
    [10, 10, 6, 6, 8, 12, 4, 7, 11, 56, 54, 44, 45, 49, 2],
    [10, 10, 6, 6, 12, 12, 7, 7, 11, 56, 54, 44, 45, 49, 1],
    [10, 8, 6, 4, 12, 12, 7, 7, 11, 56, 54, 44, 45, 49, 3],
    [50, 54, 48, 49, 12, 12, 7, 7, 9, 11, 56, 5, 44, 45, 3],
    [10, 56, 6, 45, 12, 12, 7, 7, 9, 9, 11, 5, 5, 44, 3],
]

# A row for each line of NBEST: matches and total for orders 1 to 4, then the reference's length.
BLEU_STATISTICS = [
    [6, 8, 2, 7, 0, 6, 0, 5, 9],
    [3, 3, 1, 2, 0, 1, 0, 0, 9],
    [9, 9, 8, 8, 7, 7, 6, 6, 9],
    [7, 9, 5, 8, 3, 7, 1, 6, 9],
    [7, 8, 5, 7, 3, 6, 1, 5, 8],
    [7, 7, 4, 6, 2, 5, 1, 4, 8],
    [6, 7, 5, 6, 3, 5, 2, 4, 8],
    [7, 9, 6, 8, 5, 7, 4, 6, 8],
    [6, 7, 4, 6, 3, 5, 2, 4, 7],
    [2, 4, 1, 3, 0, 2, 0, 1, 7],
    [6, 8, 4, 7, 2, 6, 1, 5, 7],
    [5, 6, 3, 5, 2, 4, 1, 3, 7],
    [5, 6, 1, 5, 0, 4, 0, 3, 7],
    [5, 7, 3, 6, 2, 5, 1, 4, 7],
    [7, 7, 6, 6, 5, 5, 4, 4, 7],
    [6, 6, 4, 5, 3, 4, 2, 3, 7],
    [5, 6, 3, 5, 2, 4, 1, 3, 9],
    [8, 9, 6, 8, 4, 7, 2, 6, 9],
    [7, 8, 4, 7, 3, 6, 2, 5, 9],
    [9, 9, 6, 8, 3, 7, 1, 6, 9],
]

# Likewise: matches, the candidate's total and the reference's total for chains of 1 to 4 words.
HWCM_STATISTICS = [
    [6, 8, 9, 3, 7, 8, 0, 4, 5, 0, 1, 1],
    [3, 3, 9, 2, 2, 8, 0, 0, 5, 0, 0, 1],
    [9, 9, 9, 7, 8, 8, 4, 6, 5, 0, 2, 1],
    [7, 9, 9, 5, 8, 8, 2, 5, 5, 0, 1, 1],
    [7, 8, 8, 4, 7, 7, 0, 5, 4, 0, 1, 0],
    [7, 7, 8, 6, 6, 7, 3, 3, 4, 0, 0, 0],
    [6, 7, 8, 5, 6, 7, 3, 4, 4, 0, 0, 0],
    [7, 9, 8, 6, 8, 7, 3, 4, 4, 0, 0, 0],
    [6, 7, 7, 4, 6, 6, 1, 4, 3, 0, 2, 1],
    [2, 4, 7, 1, 3, 6, 0, 1, 3, 0, 0, 1],
    [6, 8, 7, 5, 7, 6, 2, 3, 3, 1, 1, 1],
    [5, 6, 7, 2, 5, 6, 1, 2, 3, 0, 1, 1],
    [5, 6, 7, 1, 5, 6, 0, 3, 4, 0, 1, 2],
    [5, 7, 7, 1, 6, 6, 0, 4, 4, 0, 2, 2],
    [7, 7, 7, 2, 6, 6, 0, 3, 4, 0, 0, 2],
    [6, 6, 7, 5, 5, 6, 3, 3, 4, 1, 1, 2],
    [5, 6, 9, 4, 5, 8, 2, 3, 6, 1, 1, 3],
    [8, 9, 9, 6, 8, 8, 4, 6, 6, 1, 3, 3],
    [7, 8, 9, 4, 7, 8, 1, 4, 6, 0, 1, 3],
    [9, 9, 9, 7, 8, 8, 4, 6, 6, 1, 4, 3],
]


def test_rdlm_vocabulary_is_moses():
    vocabulary, _ = tree_vocabularies(parse_brackets(TREE), 11, 100)
    assert vocabulary.strings == VOCABULARY


@pytest.mark.parametrize(
    "context, words, labels",
    [(Context(3, 0, 2), WORDS_3_0_2, LABELS_3_0_2), (Context(2, 2, 3), WORDS_2_2_3, LABELS_2_2_3)],
)
def test_rdlm_events_are_moses(context, words, labels):
    vocabulary = Vocabulary(VOCABULARY[:-2])  # "jug" and "today" back off to their tags
    predicted_labels = Vocabulary(PREDICTED_LABELS)
    word_events, label_events = extract_events(parse_brackets(TREE), context, vocabulary, vocabulary, predicted_labels)
    assert sorted(word_events.rows.tolist()) == sorted(words)
    assert sorted(label_events.rows.tolist()) == sorted(labels)


@pytest.mark.parametrize("metric, expected", [(BLEU(), BLEU_STATISTICS), (HWCM(), HWCM_STATISTICS)])
def test_statistics_are_extractors(metric, expected):
    references = parse_brackets(REFERENCE.read_text())
    lines = [line.split(" ||| ") for line in NBEST.read_text().splitlines()]
    sentences = np.array([int(fields[0]) for fields in lines], np.int32)
    trees = parse_brackets("\n".join(fields[-1] for fields in lines), references.symbols)
    found = metric.statistics(Translations(trees, sentences, trees), References(references, references))
    assert found.tolist() == expected


@pytest.mark.parametrize(
    "metric, references, expected",
    [
        ("bleu", [REFERENCE], 0.3498),
        ("hwcm", [REFERENCE], 0.3915),
        ("bleu", [REFERENCE, SECOND_REFERENCE], 0.7254),
    ],
)
def test_scores_of_first_candidates_are_evaluators(metric, references, expected):
    (row,) = evaluate(references, [NBEST], [metric])
    assert row[metric] / 100 == pytest.approx(expected, abs=5e-5)  # evaluator prints four decimals


# The usual cap of 0.01 cuts steps short; a cap of 1 lets the loss decide their size.
@pytest.mark.parametrize(
    "metric, cap, epochs, weights, curve",
    [
        ("bleu", 0.01, 1, [0.089, 0.1496, 0.016], [0.401315]),
        ("bleu", 0.01, 5, [0.0202, 0.118, -0.106], [0.401315, 0.401315, 0.401315, 0.666725, 0.666725]),
        ("bleu", 1, 1, [0.722445, 0.742935, -0.648363], [0.435935]),
        ("bleu", 1, 5, [0.0800712, 0.522967, -1.9606], [0.435935, 0.481144, 0.481144, 0.623837, 0.623837]),
        ("bleu+hwcm", 0.01, 1, [0.0652, 0.1448, 0.038], [0.392425]),
        ("bleu+hwcm", 0.01, 5, [0.0732253, -0.0270869, -0.111583], [0.392425, 0.392425, 0.458232, 0.494226, 0.607025]),
        ("bleu+hwcm", 1, 1, [0.333556, 0.13683, -0.649106], [0.494226]),
        ("bleu+hwcm", 1, 5, [-0.0116587, 0.251763, -1.72475], [0.494226, 0.586877, 0.632261, 0.632261, 0.632261]),
    ],
)
def test_unshuffled_weights_are_kbmiras(metric, cap, epochs, weights, curve, write, tmp_path):
    settings = MiraSettings(epochs=epochs, cap=cap, shuffle=False, allow_worse=True)
    output = tmp_path / "tuned.ini"
    tuned = tune(write("start.ini", START), NBEST, REFERENCE, output, metric=metric, settings=settings)
    found = [value for line in read_config(output).weights.values() for value in line.values]
    normalised = np.array(weights) / np.abs(weights).sum()  # kbmira leaves this to its caller
    assert found == pytest.approx(normalised, abs=1e-5)
    assert np.array(tuned.result.curve) / 100 == pytest.approx(curve, abs=1e-5)

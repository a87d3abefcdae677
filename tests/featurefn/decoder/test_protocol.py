"""What features are given in search, and what the manual says of the search."""

import queue
import threading
from concurrent.futures import CancelledError
from types import SimpleNamespace

import numpy as np
import pytest

from featurefn import InputError
from featurefn.decoder import Decoder
from featurefn.decoder.feature import TreeRules
from featurefn.decoder.output import nbest_lines
from featurefn.features import SLOT, Feature, IncrementalFeature, LocalFeature
from featurefn.lm.feature import NGramFeature
from featurefn.trees import parse_brackets, read_trees

HERE = "tests.featurefn.decoder.test_protocol"
SENTENCE = "[root [nsubj [det [D the]] [N owl]] [V eats] [obj [det [D the]] [N nuts]] [punct [S .]]]"
CROSSING = [("the", 3), ("owl", 4), ("nuts", 4), ("eats", 0), ("the", 2)]  # words and their heads, from 1


class Watcher(IncrementalFeature):
    """Records what it is given. Its state is the number of words, and so is its score."""

    names = ("words",)
    needs = frozenset({"trees", "links", "source"})
    state_width = 1

    def __init__(self):
        self.given = {}
        self.batches = []

    def estimate(self, rules):
        self.given["estimate"] = rules
        return super().estimate(rules)

    def for_sentence(self, rules):
        self.given["for_sentence"] = rules
        return self

    def extend(self, batch, out):
        assert not (out.scores.any() or out.estimates.any() or out.states.any())
        self.batches.append(batch)
        text = self.given["for_sentence"].text
        for row, rule in enumerate(batch.rule):
            words = text.words[text.offsets[rule] : text.offsets[rule + 1]]
            children = slice(*batch.offsets[row : row + 2])
            assert batch.child_slots[children].tolist() == np.flatnonzero(words == SLOT).tolist()
            out.states[row] = (words != SLOT).sum() + batch.child_states[children].sum()
        out.estimates[:] = 1000  # which must not reach any total

    def finish(self, states, scores):
        scores += states


class Plain(Feature):
    names = ("none",)
    needs = frozenset({"trees", "links", "source"})

    def __init__(self):
        self.given = []

    def score(self, batch):
        self.given.append(batch)
        return np.zeros((len(batch), 1))


class Local(Plain, LocalFeature):
    pass


class Finished(Plain):
    pass


class WrongEstimates(Watcher):
    def estimate(self, rules):
        return np.zeros(len(rules))


class NotANumber(Watcher):
    def extend(self, batch, out):
        out.scores[:] = np.nan


class Prefers(Watcher):
    """Estimates that only rules with this word are worth trying."""

    word = ""

    def estimate(self, rules):
        return np.array([[100.0 * (self.word in words)] for words in rules.text.tokens()])


class ThroughPython(NGramFeature):
    def for_sentence(self, rules):
        scorer = super().for_sentence(rules)
        return SimpleNamespace(extend=scorer.extend, finish=scorer.finish)


def decoder_with(system, *names, **settings):
    config = system.parent / f"{'-'.join(names)}.ini"
    config.write_text(system.read_text() + "\n[feature]\n" + "".join(f"{HERE}:{name}\n" for name in names))
    return Decoder(config, **settings)


@pytest.fixture
def crossing(write):
    rows = (f"{i}\t{word}\t_\tN\tN\t_\t{head}\tdep\t_\t_\n" for i, (word, head) in enumerate(CROSSING, 1))
    source = read_trees(write("source", "".join(rows)))
    assert source.heads.tolist() != source.projective().heads.tolist()
    return source


def test_every_feature_gets_the_source_as_it_was_given_with_trees_and_links(system, crossing):
    decoder = decoder_with(system, "Watcher", "Local", "Finished")
    (decoded,) = decoder.decode(crossing)
    features = decoder.model.computed
    batches = [*features["Watcher0"].given.values(), *features["Local0"].given, *features["Finished0"].given]
    assert len(batches) == 4  # so the local feature scored its rules once
    for batch in *batches, decoded.translations:
        assert batch.source.heads.tolist() == [head - 1 for _, head in CROSSING]
        assert not batch.sentences.any() and len(batch.trees) == len(batch.links) == len(batch)
        assert batch.links.outside(np.full(len(batch), len(CROSSING)), batch.text.lengths) is None
        assert set(batch.links.source) == set(range(len(CROSSING)))


def test_the_links_of_a_rule_lead_to_the_words_that_it_matched(system):
    """Both articles have the same rules, and each must be linked to its own."""
    decoder = decoder_with(system, "Watcher")
    decoder.translate(parse_brackets(SENTENCE))
    for rules in decoder.model.computed["Watcher0"].given.values():
        linked = rules.text.words[rules.text.offsets[rules.links.owners] + rules.links.target]
        assert SLOT not in linked
        first, noun, _, second, *_ = (set(linked[rules.links.source == word]) for word in range(6))
        assert first & second and not noun & (first | second)


def test_a_scorer_gets_batches_and_only_its_scores_count(system):
    decoder = decoder_with(system, "Watcher")
    decoded = decoder.translate(parse_brackets(SENTENCE), 20)
    assert decoded.dense[:, -1].tolist() == decoded.translations.text.lengths.tolist()
    assert decoded.totals == pytest.approx(
        decoded.dense @ np.concatenate([*map(decoder.weights.get, decoder.model.columns)])
    )
    assert max(len(batch.rule) for batch in decoder.model.computed["Watcher0"].batches) > 20


def test_a_compiled_scorer_gives_the_same_through_the_python_protocol(system, toy):
    (config := system.parent / "through.ini").write_text(system.read_text().replace("KENLM", f"{HERE}:ThroughPython"))
    trees = read_trees(toy / "test.src.conllu").take(range(5))
    lists = [
        [line for decoded in decoder.decode(trees, 10) for line in nbest_lines(0, decoded, decoder.model)]
        for decoder in (Decoder(system), Decoder(config))
    ]
    assert lists[0] == lists[1]


def test_estimates_choose_the_rules_that_the_table_limit_keeps(system):
    source = parse_brackets("[root [D the]]")
    choices = [words for words in Decoder(system).translate(source, 99).translations.text.tokens() if len(words) == 1]
    decoder = decoder_with(system, "Prefers", table_limit=1)
    assert len(choices) > 1
    for (word,) in choices:
        decoder.model.computed["Prefers0"].word = word
        (only,) = decoder.translate(source, 99).translations.text.tokens()
        assert word in only


@pytest.mark.parametrize(
    "name, message", [("WrongEstimates", "WrongEstimates0 gave estimates of shape"), ("NotANumber", "NotANumber0 gave")]
)
def test_a_faulty_feature_is_named(name, message, system):
    with pytest.raises(InputError, match=message):
        decoder_with(system, name).translate(parse_brackets(SENTENCE))


def test_a_feature_outside_the_search_chooses_among_a_hundred(system):
    decoder = decoder_with(system, "Finished")
    assert len(decoder.translate(parse_brackets(f"[root {SENTENCE} [V eats] {SENTENCE}]")).totals) == 1
    assert len(decoder.model.computed["Finished0"].given[0]) == 100


def test_translate_takes_one_sentence_at_a_time(system, toy):
    """Each has symbols of its own, as when lines are read one by one."""
    lines = [SENTENCE, "[root [nsubj [N emus]] [V eat]]", "[root [N yaks]]", SENTENCE]
    decoder = Decoder(system)
    single = [[*nbest_lines(0, decoder.translate(parse_brackets(line), 5), decoder.model)] for line in lines]
    trees = parse_brackets("\n".join(lines))
    assert single == [[*nbest_lines(0, d, decoder.model)] for d in Decoder(system).decode(trees, 5, threads=3)]
    with pytest.raises(InputError, match="one tree"):
        decoder.translate(trees)
    decoder.weights["LM0"] = [np.nan]
    with pytest.raises(InputError, match="LM0 has the weights"):
        decoder.translate(trees.take([0]))


def scores_of(decoded, name):
    return decoded.dense[:, TreeRules.names.index(name)]


@pytest.mark.parametrize("insertion", ["glue", "all"])
def test_only_glue_keeps_the_source_order_of_joins_and_floating_subtrees(insertion, system):
    source = parse_brackets("[root [V eats] [obj [N emus]] [obj [N yaks]]]")
    decoder = Decoder(system, insertion=insertion)
    decoded = decoder.translate(source, 999)
    assert scores_of(decoded, "unknown").tolist() == [2] * len(decoded.totals)
    assert scores_of(decoded, "inverted").any() == (insertion != "glue")
    assert any(edge["n_swapped"] for edge in decoder.hypergraph(source).edges) == (insertion != "glue")


@pytest.mark.parametrize("floats", range(5))
def test_a_rule_takes_as_many_floating_subtrees_as_allowed(floats, system):
    source = parse_brackets("[root [V eats]" + " [obj [N emus]]" * 5 + "]")
    bundles = Decoder(system, floats=floats, beam=7, insertion="all").hypergraph(source).bundles
    assert max(bundle["n_floating"] for bundle in bundles) == floats
    assert max(bundle["end_edge"] - bundle["first_edge"] for bundle in bundles) <= 7


def test_the_pop_limit_bounds_what_is_scored(system):
    """For the span of the sentence: up to twice the limit in corners, and then two waves of half of it."""
    decoder = decoder_with(system, "Watcher", beam=4)
    decoder.translate(parse_brackets(SENTENCE))
    assert [len(batch.rule) for batch in decoder.model.computed["Watcher0"].batches[-3:]] == [8, 2, 2]


def test_a_search_on_a_thread_ends_when_nobody_waits_for_it(system):
    """The second sentence would take minutes."""
    decoder = Decoder(system, beam=5000)
    translate = decoder.translate
    started = threading.Event()
    outcomes = queue.SimpleQueue()

    def watched(source, n):
        if len(source.words) == 1:
            started.wait()
            return None
        started.set()
        try:
            outcomes.put(translate(source, n))
        except CancelledError:
            outcomes.put("cancelled")

    decoder.translate = watched
    results = decoder.decode(parse_brackets("[root [N nuts]]\n[root " + "[obj [N nuts]] " * 900 + "[V eat]]"), 1, 2)
    next(results)
    results.close()
    assert outcomes.get() == "cancelled"

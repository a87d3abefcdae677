"""What is compared with what."""

import pytest
import sacrebleu
from sacremoses import MosesTokenizer

from featurefn import InputError
from featurefn.io.escaping import escape
from tuning import BLEU, evaluate, tune

RAW = {
    "en": ['She didn\'t say "yes", did she?', "Mr. Brown's dog isn't here.", "R&D costs 5%, they're told."],
    "fr": ["L'homme n'est pas là, dit-il.", "C'est l'heure qu'il faut."],
    "de": ["Am 3. Mai kommt er, bzw. sie.", "Er wurde 2. und sie 14. im Lauf."],
}


def lines(write, name, strings):
    return write(name, "".join(f"{string}\n" for string in strings))


def moses_list(write, texts):
    return lines(write, "list", (f"{i} ||| {text} ||| A= 0 ||| 0" for i, text in enumerate(texts)))


@pytest.mark.parametrize("language", RAW)
def test_text_beside_a_moses_list_is_tokenised_as_moses_would(language, write):
    tokenised = [MosesTokenizer(language).tokenize(line, return_str=True) for line in RAW[language]]
    lists = moses_list(write, tokenised)
    for texts, how in (RAW[language], "|on:tokens+moses-"), (tokenised, "|on:tokens|"):
        text = lines(write, "text", texts)
        for reference, candidate in (text, lists), (lists, text):
            (row,) = evaluate(reference, [candidate], ["bleu", "ter", "chrf"])
            assert (row["bleu"], row["ter"], row["chrf"]) == (100, 0, 100)
            assert f"tok:none|smooth:exp{how}" in row["signatures"]["bleu"]


def test_raw_text_is_scored_as_by_sacrebleu_in_any_container(write):
    output = [line.replace("she", "he").replace('"', "&quot;") for line in RAW["en"]]
    records = (f'{{"id": {i}, "text": "{text}"}}' for i, text in enumerate(output))
    files = lines(write, "out", output), lines(write, "json", records)
    expected = [score(output, [RAW["en"]]).score for score in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf)]
    for row in evaluate(lines(write, "ref", RAW["en"]), files, ["bleu", "chrf"]):
        assert [row["bleu"], row["chrf"]] == pytest.approx(expected) and row["chrf"] < 95
        assert "tok:13a" in row["signatures"]["bleu"]


def test_a_list_that_was_written_again_scores_the_same(cli, write):
    text = "A &amp; B | C ||| D, they said."
    lists = write("json", f'{{"id": 0, "text": "{text}", "features": {{"comet_kiwi": 1}}}}\n')
    again = write("again", cli("rescore", "-f", write("ini", ""), lists))
    assert cli("rescore", "-f", write("ini", ""), again, "--best") == f"{text}\n"
    assert "comet_kiwi, Score0" in cli.messages
    assert evaluate(write("ref", text), [again], ["chrf"])[0]["chrf"] == 100


@pytest.mark.parametrize(
    "text, how",
    [
        ("Wir sind im Zug.", "on:text"),
        ("Wir sind in dem Zug .", "on:tokens"),
        ("0 ||| Wir sind in dem Zug . ||| A= 0 ||| 0", "on:tokens"),
    ],
)
def test_conllu_meets_raw_text_with_its_surface_and_tokens_with_its_words(text, how, write):
    rows = ["1 Wir 2", "2 sind 0", "3-4 im _", "3 in 5", "4 dem 5", "5 Zug 2", "6 . 2"]
    body = "".join("{}\t{}\t_\tX\t_\t_\t{}\tdep\t_\t_\n".format(*row.split()) for row in rows)
    (row,) = evaluate(write("ref", f"# text = Wir sind im Zug.\n{body}"), [write("out", text)], ["bleu", "ter"])
    assert (row["bleu"], row["ter"]) == (100, 0) and how in row["signatures"]["ter"]


@pytest.mark.parametrize(
    "text",
    [
        "rain fell |0-1| all night long |2-4| ",
        "rain|N fell|V all|D night|N long|R",
        "rain|N fell|V |0-1,wa=0-0 1-1 ,total=-1, LM0= -2| all|D night|N long|R |2-4,wa=,total=0, LM0= 0| ",
    ],
)
def test_marks_and_factors_are_no_words(text, cli, write):
    lists = moses_list(write, [text])
    assert evaluate(write("ref", "rain fell all night long"), [lists])[0]["bleu"] == 100
    assert cli("rescore", "-f", write("ini", "[weight]\nA= 1"), lists, "--best") == "rain fell all night long\n"


def test_a_bar_among_plain_words_is_text(cli, write):
    assert cli("convert", moses_list(write, ["a|b | c"]), "--to", "text") == "a|b | c\n"


def test_text_and_tokens_are_not_paired(cli, write):
    reference = lines(write, "ref", RAW["en"])
    lists = moses_list(write, (" ".join(map(escape, MosesTokenizer().tokenize(s, escape=False))) for s in RAW["en"]))
    _, row = evaluate(reference, [reference, lists], ["bleu", "chrf"], bootstrap=True)
    assert (row["bleu_p"], row["chrf_p"]) == (None, 1)
    assert "bleu of " in cli("evaluate", "--reference", reference, reference, lists)


def test_tuning_counts_as_evaluation_does(write, tmp_path):
    reference = lines(write, "ref", RAW["en"])
    lists = lines(write, "list", (f"{i} ||| {text[4:]} ||| F0= 1 ||| 1" for i, text in enumerate(RAW["en"])))
    score = tune(write("ini", ""), lists, reference, tmp_path / "out").result.score
    assert score == pytest.approx(sacrebleu.corpus_bleu([text[4:] for text in RAW["en"]], [RAW["en"]]).score)


def test_all_metrics_split_on_the_same_white_space(write):
    reference, names = (
        write("ref", "a b c d e\n"),
        ["bleu/none", "chrf", "ter", "ribes", "meteor", "plugins:ExactMatch"],
    )
    plain, odd = evaluate(reference, [reference, write("odd", "a\u00a0b\u3000c \u2009d\te\n")], names)
    assert [odd[name] for name in names] == [plain[name] for name in names]


def test_unsegmented_text_is_pointed_to_its_tokenizer(cli, write):
    text = write("zh", "我们今天晚上去看电影。\n他昨天买了一本新书。\n")
    for metric in "bleu", "ter":
        assert "bleu/zh" in cli.fails("evaluate", "--reference", text, text, "--metrics", metric)
    assert evaluate(text, [text], ["bleu/zh"])[0]["bleu/zh"] == 100
    segmented = write("words", "我们 今天 晚上 去 看 电影 。\n")
    assert evaluate(segmented, [segmented])[0]["bleu"] == 100


def test_two_metrics_cannot_share_a_name(write):
    with pytest.raises(InputError, match="two columns would be named bleu"):
        evaluate(write("ref", "a"), [write("out", "a")], [BLEU("none"), BLEU("char")])


def test_a_p_value_is_never_shown_as_0(cli, write):
    good, bad = (lines(write, name, [text] * 30) for name, text in [("good", "a b c d"), ("bad", "a b x d")])
    assert "p=0.0001\n" in cli("evaluate", "--reference", good, good, bad, "--bootstrap", "--samples", 9999)


@pytest.mark.parametrize("tag, feats, what", [("N", "Fem|Nom|Pl", "morphology"), ("NN", "Number=Plur", "tags")])
def test_agreement_refuses_what_it_cannot_read(tag, feats, what, cli, write):
    path = write("trees", f"1\tw\t_\t{tag}\t_\t{feats}\t0\troot\t_\t_\n")
    assert f"cannot read the candidates' {what}" in cli.fails(
        "evaluate", "--reference", path, path, "--metrics", "agreement"
    )


def test_tree_metrics_need_one_scheme_and_one_source(cli, pipeline, toy, write):
    reference = toy / "train.tgt.conllu"
    rows = [line.split("\t") for line in reference.read_text().split("\n")]
    other = write("other", "\n".join("\t".join(c.upper() if i == 7 else c for i, c in enumerate(row)) for row in rows))
    hwcm = "evaluate", "--metrics", "hwcm", "--reference"
    assert "another scheme" in cli.fails(*hwcm, reference, other)
    assert cli.json(*hwcm, reference, other, "--any-scheme")[0]["hwcm"] > 70

    parser, text = ("--parser", pipeline), write("text", "ulv spis . ulv\nspis ulv ulv .\n")
    flat = write("flat", "[root [V ulv] [obj [N spis]] [obj [N .]] [obj [N ulv]]]\n" * 2)
    assert "only trees from one source" in cli.fails(*hwcm, text, flat, text, *parser)
    parsed = write("parsed", cli("parse", text, *parser))
    assert len({row["hwcm"] for row in cli.json(*hwcm, text, parsed, text, *parser)}) == 1
    mixed = write("list", "0 ||| a ||| A= 0 ||| 0\n1 ||| a b ||| A= 0 ||| 0 ||| [Q [x [N a]] [y [N b]]]\n")
    command = "tune", "-f", write("ini", "[weight]\nA= 1"), "--nbest", mixed, "--reference", text, "--metric", "hwcm"
    assert "only trees from one source" in cli.fails(*command, *parser)


def test_a_parser_changes_no_string_metric(cli, pipeline, write):
    command = "evaluate", "--reference", lines(write, "ref", RAW["en"]), lines(write, "out", (s[4:] for s in RAW["en"]))
    (plain,), (parsed,) = (
        cli.json(*command, "--metrics", f"bleu,bleu/none,ter,chrf{more}", *parser)
        for more, parser in [("", []), (",hwcm", ["--parser", pipeline])]
    )
    assert all(parsed[name] == plain[name] for name in plain["signatures"])

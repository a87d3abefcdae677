import random
import sys

import numpy as np
import pytest
from sacremoses import MosesTruecaser

from featurefn.nbest import Reading, stream_output
from featurefn.text import Parser
from featurefn.text.aligner import symmetrise
from featurefn.trees import read_links, read_trees

RAW = "It rained; we left. Then it stopped."


def test_each_line_gets_exactly_one_tree(cli, pipeline, write):
    text = write("text", f"\n{RAW}\n  \na\u00a0b  c\u2028d\tR&amp;D\n{RAW}")
    trees = read_trees(write("trees", cli("parse", text, "--parser", pipeline)))
    assert [" ".join(tokens) for tokens in trees.tokens()][:4] == [
        "",
        "It rained ; we left . Then it stopped .",
        "",
        "a b c d R&amp;D",
    ]
    assert np.bincount(trees.owners[trees.heads < 0]).tolist() == [0, 1, 0, 1, 1]
    assert len(cli("parse", text, "--parser", pipeline, "--to", "xml").split("\n")) == 6


def test_tokenising_truecasing_and_back(cli, pipeline, write, tmp_path):
    text, parse = write("text", "Then he said: R&D, again.\n"), ["--parser", pipeline, "--to", "text"]
    MosesTruecaser().train([["so", "then", "he", "said"]], save_to=tmp_path / "caser")
    assert cli("parse", text, *parse, "--tokenizer", "none") == text.read_text()
    cased = cli("parse", text, *parse, "--tokenizer", "moses", "--truecase", tmp_path / "caser")
    assert cased == "then he said : R & D , again .\n"
    assert (
        cli("convert", write("cased", cased), "--to", "text", "--detokenize", "en", "--detruecase")
        == "Then he said: R & D, again.\n"
    )


def test_each_distinct_sentence_is_parsed_once(pipeline, monkeypatch):
    parser, seen = Parser(pipeline), []
    document = parser._document
    monkeypatch.setattr(parser, "_document", lambda line: seen.append(line) or document(line))
    first, second = parser.parse_lines(["a b", "c", "a  b"]), parser.parse_lines(["c", "d"])
    assert seen == ["a b", "c", "d"]
    assert [*first.tokens(), *second.tokens()] == [["a", "b"], ["c"], ["a", "b"], ["c"], ["d"]]


def test_lists_without_trees_or_links_are_tuned_reranked_and_scored(cli, pipeline, toy, write, tmp_path):
    lines = [line.split(" ||| ")[:4] for line in (toy / "dev.nbest").read_text().splitlines()]
    lists = write("list", "".join(" ||| ".join([i, text.replace(" .", "."), *rest]) + "\n" for i, text, *rest in lines))
    added = f"[feature]\nRDLM path={toy}/toy.rdlm\nInsertionPosition path={toy}/toy.insertion\nWordCount\n"
    config, parser = write("ini", (toy / "moses.ini").read_text() + added), ["--parser", pipeline]
    source, reference = (
        ["--source", toy / "dev.src.conllu"],
        write("ref", cli("convert", toy / "dev.tgt.conllu", "--to", "text")),
    )
    tune = ["tune", "-f", config, "--nbest", lists, *source, "--metric", "bleu+hwcm", "-o", tmp_path / "tuned"]
    assert "no tree" in cli.fails(*tune, "--reference", toy / "dev.tgt.conllu")
    cli(*tune, "--reference", reference, *parser)
    best = write("best", cli("rescore", "-f", tmp_path / "tuned", lists, *source, *parser, "--best"))
    assert set(best.read_text().splitlines()) <= {line.split(" ||| ")[1] for line in lists.read_text().splitlines()}
    before, after = cli.json("evaluate", "--reference", reference, lists, best, *parser)
    assert after["bleu"] > before["bleu"] and after["hwcm"] > before["hwcm"]
    rows = cli.json("perplexity", "-m", toy / "toy.rdlm", reference, lists, best, *parser)
    assert rows[0]["words"] == len(read_trees(toy / "dev.tgt.conllu").words)


def test_a_missing_pipeline_or_extra_says_what_to_install(cli, write, monkeypatch):
    assert "spacy download absent" in cli.fails("parse", write("text", "a"), "--parser", "absent")
    monkeypatch.setitem(sys.modules, "eflomal", None)
    assert "pip install '.[align]'" in cli.fails("align", write("text", "a"), write("text", "a"))


def test_symmetrising_grows_to_neighbours_then_adds_lone_links():
    forward, backward = {(0, 0), (1, 1), (1, 5), (4, 4), (2, 2)}, {(0, 0), (0, 1), (2, 2), (4, 6), (7, 2)}
    assert symmetrise(forward, backward) == [(0, 0), (0, 1), (1, 1), (2, 2), (4, 4)]
    rng = random.Random(1)
    for _ in range(200):
        forward, backward = ({(rng.randrange(5), rng.randrange(5)) for _ in range(6)} for _ in range(2))
        assert forward & backward <= set(symmetrise(forward, backward)) <= forward | backward


def test_alignment_finds_most_true_links(cli, toy, write):
    links = read_links(write("links", cli("align", toy / "train.src.conllu", toy / "train.tgt.conllu")))
    true, found = ({*zip(x.owners, x.source, x.target, strict=True)} for x in (read_links(toy / "train.align"), links))
    assert len(links) == 400 and len(true & found) > 0.7 * max(len(true), len(found))


def columns(trees, *names):
    return [[trees.symbols[symbol] for symbol in getattr(trees, name)] for name in names]


@pytest.mark.parametrize("to", ["conllu", "conllx", "xml", "brackets"])
def test_treebanks_convert_and_come_back_whole(to, cli, shared, tmp_path):
    for path in [*(shared / "data/ud").glob("*.conllu.gz"), shared / "cases/ordinary.conllu"]:
        cli("convert", path, "--to", to, "-o", tmp_path / "there")
        cli("convert", tmp_path / "there", "-o", tmp_path / "back")
        given, back = (read_trees(file, morphology=True) for file in (path, tmp_path / "back"))
        names = ["words", "tags", "labels", *["lemmas", "feats", "upos"] * to.startswith("conll")]
        assert columns(back, *names) == columns(given, *names)
        assert back.heads.tolist() == (given if to.startswith("conll") else given.projective()).heads.tolist()


def test_parsing_writes_ids_text_and_spacing(cli, pipeline, write):
    out = cli("parse", write("text", "We left,\rthen.\n\nAgain\n"), "--parser", pipeline)
    assert (
        out.startswith("# sent_id = 1\n# text = We left, then.\n1\tWe\t") and "# sent_id = 3\n# text = Again\n" in out
    )
    bare = write("bare", "\n".join(line for line in out.split("\n") if not line.startswith("# text")))
    assert next(stream_output(bare)).strings == ["We left, then.", "", "Again"]


def test_parse_refuses_trees_and_lists_as_its_text(cli, pipeline, toy):
    for name in "dev.tgt.conllu", "dev.nbest":
        assert "where plain text is needed" in cli.fails("parse", toy / name, "--parser", pipeline)


def test_what_reaches_the_parser(pipeline, write):
    parser = Parser(pipeline)
    assert list(parser.parse_lines("one line").tokens()) == [["one", "line"]]
    for text, words in ("0 ||| -LRB- a &amp; -RRB- ||| A= 1 ||| 1", "( a & )"), ("a -LRB- it's", "a -LRB- it 's"):
        (batch,) = stream_output(write("text", text), Reading(parser=parser))
        assert "".join(next(batch.translations.trees.tokens())) == words.replace(" ", "")
    assert list(parser.parse_lines(["fu\u0308r"]).tokens()) == [["fu\u0308r"]]


def test_only_a_root_is_labelled_root(pipeline):
    rng = random.Random(1)
    trees = Parser(pipeline).parse_lines(" ".join(rng.choices(["spis", "ulv", ".", "x"], k=12)) for _ in range(100))
    assert [trees.symbols[label] == "root" for label in trees.labels] == (trees.heads < 0).tolist()


def test_parsing_a_file_keeps_nothing_of_its_earlier_parts(pipeline, write, monkeypatch):
    monkeypatch.setattr("featurefn.io.files.BLOCK_SIZE", 200)
    parser = Parser(pipeline)
    text = write("text", "".join(f"a{i} b{i}\n" for i in range(300)))
    sizes = [(len(parser._pipeline.vocab.strings), len(parser._symbols)) for _ in parser.parse_file(text)]
    assert len(sizes) > 10 and max(sizes) <= (sizes[0][0], 2 * sizes[0][1])

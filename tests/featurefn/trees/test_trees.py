import bz2
import gzip
import lzma
import random

import pytest

from featurefn import InputError
from featurefn.io import files
from featurefn.trees import parse_brackets, read_parallel, read_trees, stream_trees, to_brackets
from tests import oracles

BRACKETS = "[sent [root [sb [nk [D R&amp;D]] [N &#91;ü&#93;]] [V hoots]]]"
CONLLU = """\
# text = a comment
1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_
1\tR&D\t_\tD\t_\t_\t2\tnk\t2:nk\t_
2\t[ü]\t_\tNOUN\tN\t_\t3\tsb\t_\t_
2.1\tx\t_\t_\t_\t_\t_\t_\t_\t_
3\thoots\t_\tV\t_\t_\t0\troot\t0:root\t_

"""
FORMS = {
    "conllu": CONLLU,
    "conllx": "1 R&D _ _ D _ 3 x 2 nk\n2 [ü] _ _ N _ 3 sb 3 sb\n3 hoots _ _ V _ 0 root 0 root\n\n",
    "xml": '<tree label="sent"><tree label="root"><tree label="sb"><tree label="nk"><tree label="D">R&amp;D</tree>'
    "</tree> <tree span='1' label='N' > &#91;ü&#93; </tree></tree><tree label=\"V\">hoots</tree></tree></tree>\n",
    "decoder": BRACKETS + "\n",
    "converter": "[ sent [ root [ sb [ nk [ D R&D ] ] [ N &#91;ü&#93; ] ] [ V hoots ] ] ] \n",
    "glued": f"[Q [SSTART <s>] {BRACKETS} [SEND </s>]]\n",
    "other glue": f"[QQ [QQ [QQ [SSTART <s>]] {BRACKETS}] [SEND </s>]]\n",
    "binarised": "[sent [root [^root [sb [^sb [nk [D R&amp;D]] [^sb [N &#91;ü&#93;]]]]] [V hoots]]]\n",
}
SAVED = {
    "clean": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "joined marks": lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(keepends=True)),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_tree_however_it_was_saved(form, saved, write):
    trees = read_trees(write("trees", SAVED[saved](FORMS[form] * 2)))
    assert list(trees.tokens()) == [["R&D", "[ü]", "hoots"]] * 2
    assert trees.heads.tolist() == [1, 2, -1] * 2
    assert list(to_brackets(trees)) == [BRACKETS] * 2


@pytest.mark.parametrize("form", ["conllu", "decoder"])
def test_small_blocks_change_neither_trees_nor_line_numbers(form, write, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 50)
    text = FORMS[form] * 9
    assert len(list(stream_trees(write("trees", text), "conll" if form == "conllu" else None))) > 3
    assert list(to_brackets(read_trees(write("trees", text)))) == [BRACKETS] * 9
    with pytest.raises(InputError, match=f"bad:{text.count(chr(10)) + 1}: "):
        read_trees(write("bad", text + "[1 2\n"))


def test_an_empty_line_is_a_tree_with_no_words(write):
    assert read_trees(write("trees", f"\n{BRACKETS}\n\n")).lengths.tolist() == [0, 3, 0]


def test_nested_trees_survive_reading_and_writing():
    rng = random.Random(1)
    lines = [oracles.show(["Q", *oracles.random_pieces(rng), ["N", "z"]]) for _ in range(300)]
    assert list(to_brackets(parse_brackets("\n".join(lines)))) == lines


def test_lifting_follows_the_definition(write):
    rng = random.Random(2)
    forests = [oracles.random_heads(rng, rng.randint(1, 12)) for _ in range(400)]
    trees = read_trees(write("trees", "\n".join(oracles.conll(rng, heads) for heads in forests)))
    expected = [head for heads in forests for head in oracles.lifted(heads)]
    assert trees.heads.tolist() != expected
    assert trees.projective().heads.tolist() == expected
    assert parse_brackets("\n".join(to_brackets(trees))).heads.tolist() == expected


def test_depth_needs_no_recursion():
    assert len(parse_brackets("[nk [N a] " * 5000 + "]" * 5000).projective().words) == 5000


@pytest.mark.parametrize(
    "text, message",
    [
        (CONLLU.replace("\t3\tsb", "\t9\tsb"), ":4: head 9 is outside this 3-word sentence"),
        (CONLLU.replace("\t0\troot", "\t2\troot"), ":4: .* cycle"),
        (CONLLU.replace("\t3\tsb", "\t_\tsb"), ":4: the head '_'"),
        (CONLLU.replace("\tNOUN", ""), ":4: found 9 columns"),
        (CONLLU.replace("3\thoots", "4\thoots"), ":6: found word number '4' where 3"),
        (CONLLU.encode("latin-1"), ":4: this is not UTF-8"),
        (CONLLU.encode("utf-16"), ":1: this is not UTF-8"),
        (gzip.compress(CONLLU.encode())[:-12], ": cannot be read"),
        (gzip.compress(CONLLU.encode())[:10] + b"\xff" * 40, ": cannot be read"),
        (f"{BRACKETS}\n{BRACKETS[:-1]}", ":2: the node 'sent' is never closed"),
        (f"{BRACKETS}]", ":1: more nodes are closed"),
        (BRACKETS * 2, ":1: a second tree"),
        ("[sent [root [sb] [V hoots]]]", ":1: the node 'sb' is empty"),
        ("[sent [root [sb owls] hoot]]", ":1: the word 'hoot' has no tag"),
        ('<tree label="N">a<b</tree>', ":1: .* is not a <tree> tag"),
        ("\nowls hoot\n", ":2: found plain text"),
    ],
)
def test_faults_are_named_with_their_line(text, message, write):
    with pytest.raises(InputError, match=f"bad{message}"):
        read_trees(write("bad", text))


@pytest.mark.parametrize(
    "links, message",
    [("0-0\n", "has 1 sentences, but .* has 2"), ("\n0-3\n", ":2: the link 0-3"), ("0-0\n0:1\n", ":2: '0:1' is not")],
)
def test_links_must_fit_their_trees(links, message, write):
    trees = write("trees", CONLLU * 2)
    with pytest.raises(InputError, match=message):
        read_parallel(trees, trees, write("links", links))


def test_the_ordinary_and_the_cyclic_case(shared):
    trees = read_trees(shared / "cases/ordinary.conllu")
    assert list(to_brackets(trees)) == (shared / "cases/ordinary.trees").read_text().splitlines()
    with pytest.raises(InputError, match=r"cycle.conllu:[45]: .* cycle"):
        read_trees(shared / "cases/cycle.conllu")


def test_real_trees_become_the_references_that_moses_was_given(shared):
    with gzip.open(shared / "golden/nbest/test.ref.trees.gz", "rt") as file:
        assert list(to_brackets(read_trees(shared / "data/multi30k/test.de.conllu.gz"))) == file.read().splitlines()

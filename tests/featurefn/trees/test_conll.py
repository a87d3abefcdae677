import gzip

import pytest

from featurefn import InputError
from featurefn.nbest import stream_output
from featurefn.trees import read_text, read_trees, to_brackets


def table(*rows):
    return "".join(row.replace(" ", "\t") + "\n" if row[0] != "#" else f"{row}\n" for row in rows) + "\n"


FULL = table(
    "# sent_id = 7",
    "1 Wir wir PRON _ _ 2 nsubj 2:nsubj _",
    "2 sind sein VERB VAFIN Number=Plur 0 root 0:root _",
    "3-4 im _ _ _ _ _ _ _ _",
    "3 in in ADP APPR _ 5 case _ _",
    "4 dem der DET ART _ 5 det _ _",
    "5 Zug Zug NOUN NN _ 2 obl _ SpaceAfter=No",
    "6 . . PUNCT $. _ 2 punct _ _",
    "6.1 x _ _ _ _ _ _ _ _",
)


def words(heads, label="_"):
    return table(*(f"{n} w{n} _ X _ _ {head} {label} _ _" for n, head in enumerate(heads, 1)))


def test_converting_keeps_all_that_conllu_holds(cli, write):
    text = FULL + "# no words\n\n" + FULL
    assert cli("convert", write("trees", text)) == text
    assert cli("convert", write("trees", FULL), "--to", "conllx").split("\n")[:1] == [
        "1\tWir\twir\tPRON\t_\t_\t2\tnsubj\t_\t_"
    ]


def test_the_surface_text_is_given_or_rebuilt(write):
    (batch,) = stream_output(write("trees", f"{FULL}# text = As it stood\n{FULL}# no words\n\n"))
    assert batch.strings == ["Wir sind im Zug.", "As it stood", ""]


def test_rebuilt_text_is_a_treebanks_own(shared, write):
    lines = gzip.decompress((shared / "data/ud/de_gsd-ud-dev.conllu.gz").read_bytes()).decode().split("\n")
    bare = write("bare", "\n".join(line for line in lines if not line.startswith("#")))
    expected = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    assert [string for batch in stream_output(bare) for string in batch.strings] == expected


@pytest.mark.parametrize("last, heads", [("_ _", [1, -1, 1]), ("2 p", [2, -1, 1])])
def test_the_last_columns_are_heads_only_if_every_word_has_them(last, heads, cli, write):
    path = write("trees", table("1 a _ N _ _ 2 x 3 p", "2 b _ V _ _ 0 x 0 p", f"3 c _ N _ _ 2 x {last}"))
    assert read_trees(path).heads.tolist() == read_trees(write("again", cli("convert", path))).heads.tolist() == heads


def test_declared_columns_are_obeyed(cli, write):
    header = "# global.columns = ID UPOS FORM HEAD DEPREL X:Y"
    path = write("trees", table(header, "1 NOUN bats 2 nsubj *", "2 VERB fly 0 root *"))
    assert list(to_brackets(read_trees(path))) == ["[sent [root [nsubj [NOUN bats]] [VERB fly]]]"]
    assert cli("convert", path) == table("1 bats _ NOUN _ _ 2 nsubj _ _", "2 fly _ VERB _ _ 0 root _ _")
    with pytest.raises(InputError, match="bad:2: found 5 columns where global"):
        read_trees(write("bad", table(header, "1 NOUN bats 0 root")))


@pytest.mark.parametrize("heads", ["____", "0123", "0000"])
def test_a_file_that_no_parser_has_seen_has_words_and_no_trees(heads, cli, write):
    path, reference = write("tagged", words(heads)), write("reference", words("2022", "dep"))
    assert list(read_text(path).tokens()) == [["w1", "w2", "w3", "w4"]]
    (row,) = cli.json("evaluate", "--reference", reference, path)
    assert (row["bleu"], row["hwcm"]) == (100, None)
    for command in ["evaluate", "--reference", reference, path, "--metrics", "hwcm"], ["convert", path, "--to", "xml"]:
        assert "tagged:1: this sentence has no tree" in cli.fails(*command)


def test_a_chain_in_an_unlabelled_treebank_is_a_tree(write):
    assert read_trees(write("trees", words("012") + words("202"))).heads.tolist() == [-1, 0, 1, 1, -1, 1]

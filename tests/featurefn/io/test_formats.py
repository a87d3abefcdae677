import pytest

from featurefn.io.files import TextFile
from featurefn.io.formats import detect_format

PROSE = [
    "[door slams]\n[man screams]\n",
    "[ music ] we don't know it\n",
    "[1] [2] we know it\n",
    "# 1 is here\n",
    "1 2 3\n",
    "1 cup of flour and about 2 spoons of salt\n2 eggs\n",
    "1\tcup\tflour\tsifted\n2\tlarge\teggs\tbeaten\n",
    "R&amp;D is &quot;fun&quot;.\n",
]


@pytest.mark.parametrize("text", PROSE)
def test_prose_stays_as_it_is(text, cli, write):
    assert cli("convert", write("text", text), "--to", "text") == text
    assert detect_format(TextFile(write("text", text))) == "text"


@pytest.mark.parametrize("text", ["[Music [loud noise] plays]\n", "1 ||| 2 means or\n", '{"a": 1} is JSON\n'])
def test_ambiguous_text_is_refused_with_the_option_to_give(text, cli, write):
    assert "give --format text" in cli.fails("convert", write("text", text), "--to", "text")
    assert cli("convert", write("text", text), "--to", "text", "--format", "text") == text
    assert "give --reference-format text" in cli.fails("evaluate", "--reference", write("text", text), write("c", "a"))


def test_subtitles_are_no_trees_unless_the_user_says_so(cli, write):
    subtitles = write("text", PROSE[0])
    assert "--format brackets" in cli.fails("convert", subtitles, "--to", "brackets")
    assert cli("convert", subtitles, "--to", "text", "--format", "brackets") == "slams\nscreams\n"
    assert cli("convert", write("trees", "[N a]\n[root [V b]]\n"), "--to", "text") == "a\nb\n"


@pytest.mark.parametrize(
    "text, format",
    [("it &apos;s so .\n", "moses"), ("it 's &amp; so .\n", "text"), ("it&apos;s so.\n", "text"), ("&amp;\n", "text")],
)
def test_only_tokenised_and_wholly_escaped_text_is_moses(text, format, write):
    assert detect_format(TextFile(write("text", text))) == format


def test_an_unknown_language_is_refused(cli, write):
    assert "no rules for 'german'" in cli.fails("convert", write("t", "a ."), "--to", "text", "--detokenize", "german")

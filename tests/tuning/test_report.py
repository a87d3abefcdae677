import shutil
from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright

MARKUP = '<img/src=x/onerror="window.ran=1"></svg><script>window.ran=1</script>'


@pytest.fixture
def report(cli, toy, write, tmp_path):
    """Of two outputs with markup for a word and in a name."""
    reference = toy / "test.tgt.conllu"
    lines = [line.split("\t") for line in reference.read_text().splitlines()]
    next(line for line in lines if line[0] == "1")[1] = MARKUP
    better = write("<b>better", "\n".join(map("\t".join, lines)))
    cli(
        "evaluate",
        "--reference",
        reference,
        toy / "test.nbest",
        better,
        "--report",
        tmp_path / "r.html",
        "-m",
        toy / "toy.rdlm",
    )
    return tmp_path / "r.html"


def test_users_text_is_escaped(report):
    page = report.read_text()
    assert "&lt;script&gt;" in page and "&lt;b&gt;better" in page
    assert not any(tag in page for tag in ("<script", "<img", "<b>"))


def test_the_page_in_a_browser(report):
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=program).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()] and page.evaluate("window.ran") is None
        assert MARKUP in page.locator(".word").all_text_contents()
        assert "p = 0.001" in page.locator("table").inner_text()
        tree = page.locator("article svg").first
        assert tree.locator(".arc").count() == tree.locator(".word").count() - 1 == tree.locator("rect").count() - 1
        assert len({rect.get_attribute("opacity") for rect in tree.locator("rect").all()}) > 1
        boxes = [word.bounding_box() for word in tree.locator(".word").all()]
        assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

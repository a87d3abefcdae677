"""The manual's commands and code run as written, in one folder, after the tutorial."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from featurefn.__main__ import featurefn

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run(page, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page):
        program = ["bash", "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run([*program, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and "featurefn: " not in done.stderr and "Traceback" not in done.stderr, done.stderr


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory, pipeline):
    """Our small parser stands in for spaCy's pipelines."""
    folder = tmp_path_factory.mktemp("tutorial")
    for name, target in ("examples", ROOT / "examples"), ("en_core_web_md", pipeline), ("de_core_news_md", pipeline):
        (folder / name).symlink_to(target)
    for name in (f"{split}.{side}" for split in ("train", "dev", "test") for side in ("en", "de")):
        (folder / name).write_text("Owls hoot.\n")
    run(ROOT / "docs/tutorial.md", folder)
    return folder


def test_the_tutorial_ends_with_a_report(tutorial):
    assert "Most improved in reranked.nbest" in (tutorial / "report.html").read_text()


@pytest.mark.parametrize("page", [p for p in PAGES if p.stem != "tutorial" and blocks(p)], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, tutorial):
    run(page, tutorial)


def test_links_lead_to_pages_and_headings():
    for page in ROOT / "README.md", *PAGES:
        for name, anchor in re.findall(r"\]\(([\w/.-]+\.md)#?([\w-]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / name).read_text(), re.MULTILINE)
            assert anchor in ["", *(heading.lower().replace(" ", "-") for heading in headings)], (page, name, anchor)


def leaves(group):
    context = click.Context(group)
    for command in (group.get_command(context, name) for name in group.list_commands(context)):
        yield from leaves(command) if isinstance(command, click.Group) else [command]


def test_every_commands_help_has_an_example_with_its_own_options():
    commands = list(leaves(featurefn))
    assert len(commands) > 20
    for command in commands:
        example = command.help.partition("Example: featurefn ")[2]
        options = {option for parameter in command.params for option in parameter.opts}
        assert command.name in example and set(re.findall(r"(?<= )--?[a-z][\w-]*", example)) <= options

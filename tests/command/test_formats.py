"""The terminal listing, the page and the progress line: the user's text stays text."""

import html.parser
import io
import re
import sys

import pytest

from typedtensor.command import progress
from typedtensor.command.text import visible, width

HOSTILE = (
    "import numpy as np\n"
    '"""</table><script>alert(1)</script>\n&amp; <img src=x>"""\n'
    "print(np.array(['\"<b>\x1b[2J']))  # \x07\x9b\u202e 形状\n"
)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.text, self.open = [], "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.open += [tag] * (tag not in ("meta", "br"))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_control_characters_do_not_reach_the_terminal(project):
    project.write("hostile.py", HOSTILE)
    output = project.run("shapes", "hostile.py").output
    assert output.replace("\n", "").isprintable()
    assert "\\x1b[2J" in output and "# \\x07\\x9b\\u202e 形状" in output


@pytest.mark.parametrize("command", ["check", "shapes"])
def test_colour_changes_nothing_else(project, monkeypatch, command):
    project.write("hostile.py", HOSTILE + "np.ones(2) + np.ones(3)\n")
    plain = project.run(command).output
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = project.run(command).output
    assert "\x1b[1;31m" in coloured and re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    assert project.run(command, "--no-color-output").output == plain


def test_the_page_is_self_contained_and_escaped(project):
    project.write("a&b's.py", HOSTILE + "x = np.loadtxt('<i>')\nnp.ones(2) + np.ones(3)\n")
    run = project.run("shapes", "--html", "report.html", "a&b's.py")
    assert run.output.endswith("1 shape error\nWrote report.html\n")
    text = (project.folder / "report.html").read_text("ascii")
    assert text == project.run("shapes", "--html", "a&b's.py").output
    page = Page(text)
    assert not page.open and not {"script", "img", "link", "i"} & {tag for tag, _ in page.elements}
    assert all(visible(line) in page.text for line in HOSTILE.split("\n")) and "a&b's.py" in page.text
    attributes = [attributes for _, attributes in page.elements]
    links = {found["href"] for found in attributes if "href" in found}
    assert links and links <= {f"#{found['id']}" for found in attributes if "id" in found}
    assert {"(1,)", "(2,)", "(3,)", "(...)"} == {found["data-shape"] for found in attributes if "data-shape" in found}


def test_a_page_that_cannot_be_written(project):
    project.write("a.py", "")
    run = project.run("shapes", "a.py", "--html=nowhere/report.html")
    assert (run.status, run.complaint) == (
        2,
        "typedtensor: error: Cannot write nowhere/report.html: No such file or directory\n",
    )


def test_wide_and_combining_characters_are_measured():
    assert [width(text) for text in ("ab", "形状", "e\u0301")] == [2, 4, 1]


@pytest.mark.parametrize(("is_terminal", "before", "after"), [(True, "\r\x1b[K", "\r\x1b[K"), (False, "", "\n")])
def test_progress(monkeypatch, is_terminal, before, after):
    output = io.StringIO()
    output.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", output)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(progress.time, "monotonic", iter([0, 0.1, 40, 80]).__next__)
    with progress.Progress(3) as line:
        for name in ("a.py", "b.py", "c.py"):
            line.advance(name)
    assert output.getvalue() == f"{before}[40 s] Checked 2 of 3 files: b.py{after}"

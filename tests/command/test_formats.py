"""The terminal listing, the page and the progress line: the user's text stays text."""

import html.parser
import io
import re
import sys
import threading

import pytest

from typedtensor.command import progress
from typedtensor.command.shapes import read_request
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
    output = project.run("shapes", "hostile.py").stdout
    assert output.replace("\n", "").isprintable()
    assert "\\x1b[2J" in output and "# \\x07\\x9b\\u202e 形状" in output


def test_colour_changes_nothing_else(project):
    project.write("hostile.py", HOSTILE)
    plain, coloured = project.run("shapes", "hostile.py"), project.run("shapes", "hostile.py", FORCE_COLOR="1")
    assert "\x1b[32m" in coloured.stdout and re.sub(r"\x1b\[[\d;]*m", "", coloured.stdout) == plain.stdout
    assert project.run("shapes", "--no-color-output", "hostile.py", FORCE_COLOR="1").stdout == plain.stdout


def test_the_page_is_self_contained_and_escaped(project):
    project.write("a&b's.py", HOSTILE + "x = np.loadtxt('<i>')\nnp.ones(2) + np.ones(3)\n")
    run = project.run("shapes", "--html", "report.html", "a&b's.py")
    assert run.stdout.endswith("1 shape error\nWrote report.html\n")
    text = (project.folder / "report.html").read_text("ascii")
    assert text == project.run("shapes", "--html", "a&b's.py").stdout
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
    assert (run.returncode, run.stderr) == (2, "Cannot write nowhere/report.html: No such file or directory\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--html", "a.py"], ("--html", None, ["a.py"])),
        (["a.py", "--html", "out.HTML", "b.py"], ("--html", "out.HTML", ["a.py", "b.py"])),
        (["--json=out.json", "src"], ("--json", "out.json", ["src"])),
        (["--summary", "out.json"], ("--summary", None, ["out.json"])),
        (["--html-report", "out", "src"], (None, None, ["--html-report", "out", "src"])),
    ],
)
def test_a_source_file_is_never_taken_for_the_destination(arguments, expected):
    assert read_request(arguments) == expected


@pytest.mark.parametrize("arguments", [["--html=a.py"], ["--json", "--html"], ["--summary=yes"]])
def test_a_confused_request_is_refused(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        read_request(arguments)
    assert arguments[0].partition("=")[0] in capsys.readouterr().err


def test_wide_and_combining_characters_are_measured():
    assert [width(text) for text in ("ab", "形状", "e\u0301")] == [2, 4, 1]


@pytest.mark.parametrize(
    ("is_terminal", "pattern"), [(True, r"(\r\x1b\[K\[\d+ s\] busy)+\r\x1b\[K"), (False, r"(\[\d+ s\] busy\n)+")]
)
def test_progress(monkeypatch, is_terminal, pattern):
    output, asked = io.StringIO(), threading.Event()
    output.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", output)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "SECONDS_BETWEEN", {True: 0.001, False: 0.001})
    with progress.Progress(lambda: asked.set() or "busy"):
        asked.wait()
    assert re.fullmatch(pattern, output.getvalue())

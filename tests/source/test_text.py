"""A file's text, the positions in it, and its comments."""

import pytest

from typedtensor.source.comments import Comments
from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.positions import Lines


def saved(tmp_path, content):
    (tmp_path / "a.py").write_bytes(content)
    return SourceFile(str(tmp_path / "a.py"), "a")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")]
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, encoding, newline):
    text = f"# coding: {encoding.removesuffix('-sig')}\né = 'é' + x\n"
    file = saved(tmp_path, text.replace("\n", newline).encode(encoding))
    x = file.tree.body[0].value.right
    assert (file.text, Lines(file.text).characters(x.lineno, x.col_offset)) == (text, 10)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b"x = 1\ndef (:\n", 2, "invalid syntax"),
        (b"\n\n\nx = '\xe9'\n", 4, "Cannot decode"),
        (b"# coding: nonsense\n", 1, "nonsense"),
        (b"x = 1\0", 1, "null bytes"),
    ],
)
def test_what_cannot_be_parsed_is_named(tmp_path, content, line, words):
    with pytest.raises(SourceError, match=words) as caught:
        _ = saved(tmp_path, content).tree
    assert (caught.value.path, caught.value.line) == (str(tmp_path / "a.py"), line)


def test_parsing_warns_of_nothing(tmp_path, recwarn):
    assert saved(tmp_path, rb"x = '\d'").tree.body and not recwarn


def test_quotes():
    lines = Lines("é = f(é)\ny = g(  # why\n  1)")
    assert (lines.quote(1, 5, 1, 10), lines.quote(2, 4, 3, 4)) == ("f(é)", "g(...")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("x  # type: ignore", True),
        ("x  #type:ignore[misc, shape]  # why", True),
        ("x  # type: ignore [shape]", True),
        ("x  # type: ignore[shape-index]", False),
        ("x  # type: ignored", False),
        ("x  # noqa  # type: ignore", False),
        ("x = '# type: ignore #'", False),
    ],
)
def test_ignores(line, expected):
    comments = Comments(f"x = 1\n{line}\n")
    assert (comments.ignores(2, "shape"), comments.ignores(1, "shape")) == (expected, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#!/bin/python\n\n# type: ignore\nx = 1", False),
        ("# type: ignore[misc]\nx = 1", None),
        ("'''Text.'''\n# type: ignore\nx = 1", None),
        ("x = 1\n# mypy: ignore-errors", False),
        ("# mypy: ignore-errors=False", None),
        ('# mypy: strict-optional, disable-error-code="misc, shape"', False),
        ("# mypy: disable_error_code = shape-index", None),
        ("# mypy: disable-error-code=shape\n# mypy: enable-error-code=shape", True),
    ],
)
def test_switches_for_a_whole_file(text, expected):
    assert Comments(text).switch("shape") is expected

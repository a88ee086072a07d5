"""The programs in `programs/`, each checked by the engine and run by CPython. `marked.py` explains their marks."""

import sys

import pytest

from tests.engine.marked import programs_in, verify

TOPICS = ("mutation", "rebinding", "other_files", "iterators", "guards", "calls", "own_runs", "questions", "mistakes")


@pytest.mark.parametrize(
    "program",
    [pytest.param(text, id=f"{topic}: {title}") for topic in TOPICS for title, text in programs_in(topic).items()],
)
def test_the_engine_agrees_with_the_marks_and_with_python(program, tmp_path):
    verify(tmp_path.resolve(), program)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="the syntax is new in Python 3.15")
def test_comprehensions_that_unpack(tmp_path):
    program = """
zeros(len([*row for row in ([1, 2], [3, 4, 5])]))  # (5,)
zeros(len(tuple(*row for row in ([1, 2], [3]))))  # (3,)
zeros(len({**part for part in ({"a": 1, "b": 2}, {"b": 3, "c": 4})}))  # (3,)
zeros(len([*row for row in (eval("[1, 2]"), [3])]))  # (?,)
"""
    verify(tmp_path.resolve(), program)

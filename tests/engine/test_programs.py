"""The programs in `programs/`, each checked by the engine and run by CPython. `marked.py` explains their marks."""

import pytest

from tests.engine.marked import programs_in, verify

TOPICS = ("mutation", "rebinding", "iterators", "guards", "calls", "own_runs", "mistakes")


@pytest.mark.parametrize(
    "program",
    [pytest.param(text, id=f"{topic}: {title}") for topic in TOPICS for title, text in programs_in(topic).items()],
)
def test_the_engine_agrees_with_the_marks_and_with_python(program, tmp_path):
    verify(tmp_path.resolve(), program)

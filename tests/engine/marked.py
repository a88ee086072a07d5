"""Checking small programs against their marks, and against what they do under CPython.

`# error: words` marks each line that must have an error, and `# note: words` a line that one of its notes must name.
`x  # (2, n)` gives the shape that the engine must know of the line's value in its function's own run.
A line `# file name.py` starts another file. The first is `main.py`.
"""

import ast
import re
import textwrap
from pathlib import Path

from benchmarks.real.recording import Recorder
from tests.soundness.claims import audit
from typedtensor.engine.checker import Engine
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.results import place_of
from typedtensor.shapes.dims import show
from typedtensor.source.project import Project
from typedtensor.values.kinds import Array

HEADER = """\
import asyncio, contextlib, dataclasses, enum, functools, itertools, os, sys, typing
import numpy as np
from numpy import ones, zeros
"""
SIZES = """\
from typedtensor import Array, L, Shape
N, M = typing.TypeVar("N", bound=int), typing.TypeVar("M", bound=int)
Vec, Mat = Array[Shape[N], np.float64], Array[Shape[N, M], np.float64]
"""
MOST_STEPS = 1_000_000


def programs_in(name, folder=Path(__file__).parent):
    """The programs of a file in `programs/`, by the titles in their `### title` lines."""
    text = (folder / "programs" / f"{name}.txt").read_text(encoding="utf-8")
    parts = re.split(r"^### (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def write(folder, program):
    """Lay a program's files out, and give their paths."""
    parts = ["main.py", *re.split(r"^# file (.*)\n", textwrap.dedent(program), flags=re.MULTILINE)]
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        header = HEADER + (SIZES if re.search(r"\b(Vec|Mat|Array)\[", text) else "")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(header + text, encoding="utf-8")
    return [folder / name for name in parts[::2]]


def check(folder, paths):
    """The result of each file, and the errors of them all."""
    project = Project([str(folder)])
    engine = Engine(project, observes=True)
    results = {path: engine.check(project.file(path)) for path in paths}
    faults = [fault for result in results.values() for fault in result.faults]
    assert not faults, faults
    return results, Diagnoser(project).diagnose(failure for result in results.values() for failure in result.failures)


def marks(paths, pattern):
    lines = ((path, *line) for path in paths for line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1))
    return {(str(path), number): found[1] for path, number, line in lines if (found := re.search(pattern, line))}


def observation_at(result, line):
    """Of the value of the simple statement on a line."""
    tree = ast.parse(Path(result.path).read_text(encoding="utf-8"))
    statements = (node for node in ast.walk(tree) if isinstance(node, (ast.Expr, ast.Assign, ast.Return)))
    return result.observations[place_of(result.path, next(node.value for node in statements if node.lineno == line))]


def check_marks(folder, program):
    """Hold what the engine says against the marks. Gives the program's paths, and its marked errors."""
    paths = write(folder, program)
    results, errors = check(folder, paths)

    wanted = marks(paths, r"# error:? ?(.*)")
    assert sorted(error.place[:2] for error in errors) == sorted(wanted), [error.message for error in errors]
    for error in errors:
        assert wanted[error.place[:2]] in error.message, error.message
    notes = [note for error in errors for note in error.notes]
    for line, words in marks(paths, r"# note: (.*)").items():
        assert any(note.place[:2] == line and words in note.text for note in notes), (words, notes)
    for (path, line), shape in marks(paths, r"  # (\(.*\))$").items():
        values = observation_at(results[Path(path)], line).values
        shown = [show(value.shape) if isinstance(value, Array) else value for value in values]
        assert shown == [shape], (line, shown)
    return paths, wanted


def verify(folder, program):
    """A program with no marked error must run, and bear out every claim. One with an error must raise."""
    paths, wanted = check_marks(folder, program)
    recorder = Recorder(paths[0])
    raised = recorder.run(0, MOST_STEPS).error
    if wanted:
        assert raised and re.search(
            "ValueError|IndexError|AssertionError|AxisError|RuntimeError|Python scalars", raised
        ), raised
    else:
        assert not raised, raised
        problems = audit(folder, recorder.recording).problems
        assert not problems, problems

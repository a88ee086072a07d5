"""Each file in `cases/` is checked by mypy and by the engine alone, and also run, so that NumPy vouches for its marks.

An error marked `# from mypy` is no shape error, and one marked `# either` may be reported as either.
"""

import ast
import contextlib
import importlib
import inspect
import re
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import typedtensor as tt
from tests.checker.running import differences, marks, run_check, run_mypy

FOLDER = Path(__file__).parent / "cases"
CASES = [path for path in sorted(FOLDER.glob("*.py")) if sys.version_info >= (3, 12) or "312" not in path.name]
FLAGS = ("--strict", "--allow-untyped-calls")
DISTINCT = {"M": 5, "N": 7, "K": 11}
SIZES = (DISTINCT, {"M": 6, "N": 6, "K": 6}, {"M": 5, "N": 6, "K": 4})
REFUSALS = (AssertionError, NotImplementedError, SystemExit)
"""What the cases' guards raise for sizes that they do not take."""


@pytest.fixture(scope="module")
def messages():
    return run_mypy(*FLAGS, *CASES)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_exactly_the_marked_lines_are_reported(path, messages):
    assert differences(path, messages) == []


@pytest.fixture(scope="module")
def engine_messages():
    return run_check(*CASES)


def errors_in(path, messages):
    return sorted(message for message in messages if (message.file, message.severity) == (path.name, "error"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_engine_alone_reports_the_shape_errors(path, engine_messages):
    lines = ["", *path.read_text(encoding="utf-8").splitlines()]
    found = [message for message in errors_in(path, engine_messages) if "# either" not in lines[message.line]]
    marked = [mark for mark in errors_in(path, marks(path)) if not re.search("# from mypy|# either", lines[mark.line])]
    assert [message.line for message in found] == [mark.line for mark in marked]
    assert all(mark.text in ("", message.text) for mark, message in zip(marked, found, strict=True))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_plugin_reports_what_the_engine_does(path, messages, engine_messages):
    assert set(errors_in(path, engine_messages)) <= set(errors_in(path, messages))


def test_a_warm_cache_gives_the_same(messages):
    assert sorted(run_mypy(*FLAGS, *CASES)) == sorted(messages)


def size_of(dim, sizes):
    return sizes[dim.__name__] if isinstance(dim, typing.TypeVar) else typing.get_args(dim)[0]


def sample(annotation, sizes):
    """A value of a parameter's type."""
    if annotation in (bool, int, float):
        return annotation(3)
    if isinstance(annotation, typing.TypeVar):
        return size_of(annotation, sizes)
    shape = tuple(size_of(dim, sizes) for dim in typing.get_args(typing.get_args(annotation)[0]))
    array = np.random.default_rng(0).random(shape)
    return array if typing.get_origin(annotation) is np.ndarray else tt.tensor(array)


def entry_points():
    """The top-level functions that no other calls and that are not marked `# not run`, and whether they are wrong."""
    for path in CASES:
        source = path.read_text()
        tree = ast.parse(source)
        called = {node.func.id for node in ast.walk(tree) if isinstance(node, ast.Call) and hasattr(node.func, "id")}
        marked = {mark.line for mark in marks(path) if mark.severity == "error"}
        for node in tree.body:
            is_entry = isinstance(node, ast.FunctionDef) and node.name not in called
            if is_entry and "# not run" not in ast.get_source_segment(source, node):
                is_wrong = not marked.isdisjoint(range(node.lineno, node.end_lineno + 1))
                yield pytest.param(path.stem, node.name, is_wrong, id=f"{path.stem}.{node.name}")


def completes(function, sizes):
    hints, parameters = typing.get_type_hints(function), inspect.signature(function).parameters
    arguments = [sample(hints[name], sizes) for name, given in parameters.items() if given.default is given.empty]
    with contextlib.suppress(*REFUSALS):
        tt.checked(function)(*arguments)
        return True
    return False


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(("module", "name", "is_wrong"), list(entry_points()))
def test_a_function_fails_when_run_if_and_only_if_it_is_marked(module, name, is_wrong, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    function = getattr(importlib.import_module(module), name)
    if is_wrong:
        with pytest.raises((ValueError, IndexError)):
            completes(function, DISTINCT)
    else:
        assert sum(completes(function, sizes) for sizes in SIZES) > 0

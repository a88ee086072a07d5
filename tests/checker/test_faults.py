"""A check that went wrong is never a success, and a program without arrays is left alone."""

import os
import subprocess
import sys

import pytest

WRONG = "import numpy as np\nnp.ones(2) + np.ones(3)  # type: ignore[misc]\n"
HEADER = """
from typedtensor.plugin import hooks
from typedtensor.plugin.internals import checker, markers
from typedtensor.engine.checker import Engine
from typedtensor.engine.results import Fault, FileResult, Place
"""
BREAKAGES = {
    "the module's start is missed": ("hooks.FIRST_NAME = ''", "was not shown any module"),
    "markers never fire": ("markers.insert_markers = lambda *_: None", "did not finish checking"),
    "the deferred function never runs": ("checker.Checker.schedule_end = lambda _: None", "did not finish checking"),
    "the types are elsewhere": ("checker.Checker.type_of = lambda *_: None", "did not keep the types"),
    "the engine raises": ("Engine.check = None", "a fault of its own, TypeError"),
    "the engine names a fault": (
        "Engine.check = lambda _, f, *__: FileResult(f.path, faults=[Fault(Place(f.path, 2, 0, 2, 1), 'Oops')])",
        "could not check the shapes at line 2: Oops",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has a plugin that runs `change.txt` first. Were the plugin's own file to change, mypy would drop its cache."""
    folder = tmp_path_factory.mktemp("faults")
    (folder / "changed.py").write_text("from typedtensor.plugin import plugin\nexec(open('change.txt').read())\n")
    (folder / "mypy.ini").write_text("[mypy]\nplugins = changed.py\n")
    return folder


def run_changed(folder, change, source):
    (folder / "change.txt").write_text(change)
    program = f"program_{len(list(folder.iterdir()))}.py"  # mypy misses a rewrite of the same size in the same second.
    (folder / program).write_text(source)
    command = [sys.executable, "-m", "mypy", "--no-fast-exit", program]
    environment = {**os.environ, "TYPEDTENSOR_RAISE_FAULTS": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_fault_is_an_error(folder, breakage):
    change, words = BREAKAGES[breakage]
    run = run_changed(folder, HEADER + change, WRONG)
    assert run.returncode == 1, run.stdout + run.stderr
    assert words in run.stdout and "[shape-fault]" in run.stdout


def test_a_program_without_arrays_does_not_load_the_engine(folder):
    change = "import atexit, sys; atexit.register(lambda: print('typedtensor.engine.checker' in sys.modules))"
    run = run_changed(folder, change, "import json\nprint(json.dumps([1]))\n")
    assert run.stdout.splitlines() == ["Success: no issues found in 1 source file", "False"]

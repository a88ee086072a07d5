"""A large build gets the engine's results from a second process, and they are those of the first."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.checker.running import ENVIRONMENT, differences, parse
from typedtensor.plugin.internals.ordering import likely_order
from typedtensor.source.project import Project

CASES = Path(__file__).parent / "cases"
SAMPLES = ("mypy_verdicts.py", "numpy_locals.py", "tensor_flow.py", "vocabulary.py")
PLUGIN = """
from typedtensor.plugin import build, forerunner, plugin
build.BYTES_FOR_A_FORERUNNER, build.usable_cores = 0, lambda: 2
"""
CHANGES = {
    "it does all the work": "build.Build._check = None",
    "it dies": "forerunner.Forerunner._send = lambda self, _: self._process.kill()",
    "it cannot start": "forerunner.sys = type('sys', (), {'executable': 'no such program'})",
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_errors_are_the_same_and_nothing_is_left(tmp_path, change):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    paths = [Path(shutil.copy(CASES / name, tmp_path)) for name in SAMPLES]
    (tmp_path / "eager.py").write_text(PLUGIN + CHANGES[change])
    (tmp_path / "mypy.ini").write_text("[mypy]\nplugins = eager.py\n")
    command = [sys.executable, "-m", "mypy", "--no-fast-exit" if "all" not in change else "--fast-exit", *paths]
    environment = {**ENVIRONMENT, "TMPDIR": str(scratch)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "")
    assert [difference for path in paths for difference in differences(path, parse(run.stdout))] == []
    deadline = time.monotonic() + 60
    while os.listdir(scratch) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert os.listdir(scratch) == []


def test_files_come_after_those_that_they_import(tmp_path):
    texts = {
        "a": "import d, z",
        "b": "def f():\n    from c import g",
        "c": "import b\nimport z",
        "d": "import c",
        "z": "",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text)
    order = likely_order(Project(), [str(tmp_path / f"{name}.py") for name in texts])
    assert [Path(path).stem for path in order] == ["z", "b", "c", "d", "a"]

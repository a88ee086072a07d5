"""A large build gets the engine's results from a second process, and they are those of the first."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import mypy.version
import pytest

from tests.checker.running import ENVIRONMENT, differences, parse
from typedtensor.plugin.internals.ordering import likely_order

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


def test_modules_come_after_those_that_they_import():
    imports = {"a": {"d", "z", "missing"}, "b": {"c"}, "c": {"b", "z"}, "d": {"c"}, "z": set()}
    assert list(likely_order(imports)) == ["z", "b", "c", "d", "a"]


@pytest.mark.skipif(mypy.version.__version__.startswith("1.18"), reason="mypy 1.18 shows no map of imports")
def test_it_is_given_the_files_in_the_order_of_their_imports(tmp_path):
    texts = {"a": "import c", "b": "import numpy", "c": "def f() -> None:\n    import b"}
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text)
    (tmp_path / "loud.py").write_text(PLUGIN + "build.Build.run_ahead = lambda _, paths, __: print(*paths)")
    (tmp_path / "mypy.ini").write_text("[mypy]\nplugins = loud.py\n")
    run = subprocess.run([sys.executable, "-m", "mypy", "a.py"], cwd=tmp_path, capture_output=True, text=True)
    assert [Path(path).stem for path in run.stdout.splitlines()[0].split()] == ["b", "c", "a"]

import os
import subprocess
import sys
import textwrap

import pytest

_OUTSIDE_SETTINGS = ("MYPYPATH", "MYPY_NUM_WORKERS", "FORCE_COLOR", "MYPY_FORCE_COLOR", "NO_COLOR", "COLUMNS")


class Project:
    """A folder of source files to run the command in."""

    def __init__(self, folder, cache):
        self.folder = folder
        (folder / ".git").mkdir()  # mypy looks no higher for a configuration.
        self.environment = {name: value for name, value in os.environ.items() if name not in _OUTSIDE_SETTINGS}
        self.environment |= {"TYPEDTENSOR_RAISE_FAULTS": "1", "MYPY_CACHE_DIR": str(cache), "PYTHONUTF8": "1"}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # mypy takes a file of the same size and second for unchanged.
        later = path.stat().st_mtime + 2 if path.exists() else None
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        if later is not None:
            os.utime(path, (later, later))

    def command(self, *arguments):
        return [sys.executable, "-m", "typedtensor", *arguments]

    def run(self, *arguments, **variables):
        environment = self.environment | variables
        command = self.command(*arguments)
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8")
        assert "Traceback" not in run.stdout + run.stderr, run.stdout + run.stderr
        return run


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared by the tests, as reading NumPy's stubs takes longer than all else."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def project(tmp_path, cache):
    return Project(tmp_path, cache)

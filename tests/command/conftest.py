import gc
import json
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest

from typedtensor import command


class Run(NamedTuple):
    status: int
    output: str
    complaint: str


class Project:
    """A folder of source files, which is the current one, to run the command in."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        (folder / ".git").mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())

    def run(self, *arguments):
        return Run(command.run(arguments), *self._capsys.readouterr())

    def run_process(self, *arguments):
        done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
        return Run(done.returncode, done.stdout, done.stderr)

    def report(self, *arguments):
        return json.loads(self.run("shapes", "--json", *arguments).output)

    def errors(self, *arguments):
        """The place of each error."""
        lines = self.run("check", *arguments).output.replace("\\", "/").splitlines()
        return [line.partition(": error: ")[0] for line in lines if ": error: " in line]


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("TYPEDTENSOR_RAISE_FAULTS", "1")
    monkeypatch.chdir(tmp_path)
    thresholds, limit = gc.get_threshold(), sys.getrecursionlimit()
    yield Project(tmp_path, capsys)
    gc.set_threshold(*thresholds)
    sys.setrecursionlimit(limit)

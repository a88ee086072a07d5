"""Running mypy on files, and reading the marks that say what it should report."""

import functools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ENVIRONMENT = {**os.environ, "TYPEDTENSOR_RAISE_FAULTS": "1"}
_MESSAGE = re.compile(r"^(.+?)(?::(\d+))?: (error|note): (.*)$", re.MULTILINE)
_MARK = re.compile(r"# (error|note)(?:: (.*?))?(?=  # (?:error|note)\b|$)")


class Message(NamedTuple):
    file: str
    line: int
    severity: str
    text: str


@functools.cache
def _scratch():
    """One cache for the whole test run, as reading NumPy's stubs takes longer than most checks."""
    return tempfile.TemporaryDirectory(prefix="typedtensor-tests-")


def config_file(plugin=True):
    path = Path(_scratch().name, f"{'plugin' if plugin else 'bare'}.ini")
    plugins = "plugins = typedtensor.plugin\n" * plugin
    path.write_text(f"[mypy]\n{plugins}show_traceback = True\ncache_dir = {path.with_suffix('')}\n")
    return path


def parse(output):
    return [Message(Path(file).name, int(line or 0), *rest) for file, line, *rest in _MESSAGE.findall(output)]


def run_mypy(*arguments, plugin=True, cwd=None):
    """mypy's messages for these files and flags."""
    command = [sys.executable, "-m", "mypy", "--config-file", config_file(plugin), *arguments]
    run = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert run.returncode in (0, 1) and not run.stderr, run.stdout + run.stderr
    return parse(run.stdout)


def run_check(*arguments, cwd=None):
    """The messages of `typedtensor check`."""
    command = [sys.executable, "-m", "typedtensor", "check", *arguments]
    run = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stdout + run.stderr
    return parse(run.stdout)


def marks(path):
    """What a file's `# error`, `# error: text` and `# note: text` comments call for. A bare mark has no text."""
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    return [
        Message(Path(path).name, number, *mark) for number, line in enumerate(lines, 1) for mark in _MARK.findall(line)
    ]


def differences(path, messages):
    """Where messages depart from a file's marks: each marked line has one error, and no other line has any."""
    expected = marks(path)
    unmatched = [message for message in messages if message.file == Path(path).name]
    missing = []
    for mark in expected:
        found = next((m for m in unmatched if m[:3] == mark[:3] and mark.text in ("", m.text)), None)
        if found is None:
            missing.append(f"{mark.file}:{mark.line}: missing {mark.severity}: {mark.text}")
        else:
            unmatched.remove(found)
    marked = {mark.line for mark in expected}
    surplus = [m for m in unmatched if m.severity == "error" or m.line not in marked]
    return missing + [f"{m.file}:{m.line}: unexpected {m.severity}: {m.text}" for m in surplus]

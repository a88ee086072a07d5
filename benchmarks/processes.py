"""Running `typedtensor`, mypy and pip as a user would, and measuring what a run costs. Needs Linux."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

SAMPLING_SECONDS = 0.5


class Error(NamedTuple):
    path: str
    line: int
    message: str


class Run(NamedTuple):
    output: str
    seconds: float
    """By the clock."""
    processor_seconds: float
    peak_bytes: int
    """The most memory that the process and its workers held at once."""

    @property
    def errors(self) -> list[Error]:
        found = re.findall(r"(?m)^(?:\./)?(.+?):(\d+)(?::\d+)*: error: (.*)$", self.output)
        return [Error(path, int(line), message) for path, line, message in found]


def run_module(folder: Path, *arguments: str) -> Run:
    """Run `python -m` on a checker. With -P, the checked packages cannot shadow the checker's own imports."""
    return run_command(folder, sys.executable, "-P", "-m", *arguments)


def run_command(folder: Path, *command: str) -> Run:
    """Run a checker. Finding errors is no failure, but any other trouble ends the benchmark."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as complaints:
        started, has_ended = time.perf_counter(), threading.Event()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=complaints)
        with ThreadPoolExecutor(1) as watcher:
            peak = watcher.submit(_watch_memory, process.pid, has_ended)
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                has_ended.set()
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        complaints.seek(0)
        printed, complained = output.read(), complaints.read()
    if process.returncode not in (0, 1) or "Traceback" in complained:
        raise SystemExit(f"{shlex.join(command)} failed in {folder}:\n{printed[-3000:]}{complained[-3000:]}")
    return Run(printed, seconds, usage.ru_utime + usage.ru_stime, max(peak.result(), usage.ru_maxrss * 1024))


def _watch_memory(pid: int, has_ended: threading.Event) -> int:
    """The most bytes resident in a process and its descendants. Pages that they share are counted for each."""
    peak = 0
    while not has_ended.wait(SAMPLING_SECONDS):
        parents, pages = {}, {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
                fields = (folder / "stat").read_text().rpartition(")")[2].split()  # From field 3 of proc_pid_stat(5).
                parents[int(folder.name)], pages[int(folder.name)] = int(fields[1]), int(fields[21])
        family = [pid]
        for member in family:
            family += [child for child, parent in parents.items() if parent == member]
        peak = max(peak, sum(pages.get(member, 0) for member in family) * os.sysconf("SC_PAGE_SIZE"))
    return peak


def install(requirements: Iterable[str], folder: Path) -> None:
    """Unpack public packages into a folder, without their dependencies."""
    flags = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", f"--target={folder}"]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, *requirements], check=True)

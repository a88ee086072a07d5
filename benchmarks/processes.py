"""Running `typedtensor`, mypy and pip as a user would, and measuring what a run costs. Needs Linux."""

import contextlib
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

SLICE_SECONDS = 0.5
"""Memory is sampled after each."""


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


def module_command(*arguments: str) -> tuple[str, ...]:
    """`python -m` for a checker. With -P, the checked packages cannot shadow the checker's own imports."""
    return sys.executable, "-P", "-m", *arguments


def run_module(folder: Path, *arguments: str) -> Run:
    return run_command(folder, *module_command(*arguments))


def run_command(folder: Path, *command: str) -> Run:
    return run_in_turns(folder, {command: 1})[0]


def run_in_turns(folder: Path, shares: Mapping[tuple[str, ...], int]) -> list[Run]:
    """Run checkers, each with the whole machine for its share of time slices while the others are stopped.

    With shares that let them end together, a machine whose speed drifts slows them all alike.
    """
    with contextlib.ExitStack() as stack:
        jobs = {_Job(folder, command, stack): share for command, share in shares.items()}
        while running := [job for job in jobs if job.run is None]:
            for job in running:
                job.advance(jobs[job], stops=len(running) > 1)
    return [job.run for job in jobs if job.run]


class _Job:
    """A checker and its workers. Finding errors is no failure, but any other trouble ends the benchmark."""

    def __init__(self, folder: Path, command: tuple[str, ...], stack: contextlib.ExitStack) -> None:
        self._folder, self._command, self._stack = folder, command, stack
        self._output, self._complaints = (stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(2))  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | None = None
        self._seconds, self._peak = 0.0, 0
        self.run: Run | None = None

    def advance(self, slices: int, stops: bool) -> None:
        started = time.perf_counter()
        process = self._process = self._process or self._start()
        os.killpg(process.pid, signal.SIGCONT)
        for _ in range(slices):
            if has_ended := select.select([self._ending], [], [], SLICE_SECONDS)[0]:
                break
            self._peak = max(self._peak, _resident_bytes(process.pid))
        if stops and not has_ended:
            os.killpg(process.pid, signal.SIGSTOP)
        self._seconds += time.perf_counter() - started
        if has_ended:
            self._finish(process)

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            self._command, cwd=self._folder, stdout=self._output, stderr=self._complaints, process_group=0
        )
        self._ending = os.pidfd_open(process.pid)
        self._stack.callback(os.close, self._ending)
        self._stack.callback(lambda: process.returncode is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def _finish(self, process: subprocess.Popen[bytes]) -> None:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self._output.seek(0)
        self._complaints.seek(0)
        printed, complained = self._output.read(), self._complaints.read()
        if process.returncode not in (0, 1) or "Traceback" in complained:
            where = f"{shlex.join(self._command)} failed in {self._folder}"
            raise SystemExit(f"{where}:\n{printed[-3000:]}{complained[-3000:]}")
        peak = max(self._peak, usage.ru_maxrss * 1024)
        self.run = Run(printed, self._seconds, usage.ru_utime + usage.ru_stime, peak)


def _resident_bytes(pid: int) -> int:
    """In a process and its descendants. Pages that they share are counted for each."""
    parents, pages = {}, {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            fields = (folder / "stat").read_text().rpartition(")")[2].split()  # From field 3 of proc_pid_stat(5).
            parents[int(folder.name)], pages[int(folder.name)] = int(fields[1]), int(fields[21])
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return sum(pages.get(member, 0) for member in family) * os.sysconf("SC_PAGE_SIZE")


def install(requirements: Iterable[str], folder: Path) -> None:
    """Unpack public packages into a folder, without their dependencies."""
    flags = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", f"--target={folder}"]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, *requirements], check=True)

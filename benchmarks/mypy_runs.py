"""Running mypy with and without the plugin, for the benchmarks of the checker. Needs Linux."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    """A check of files in a folder. With no `cache`, everything is read afresh."""

    folder: Path
    arguments: tuple[str, ...]
    plugin: bool
    cache: Path | None = None


class Outcome(NamedTuple):
    messages: list[str]
    seconds: float
    """Processor time."""


def run_mypy(job: Job) -> Outcome:
    config = job.folder / f"{'plugin' if job.plugin else 'bare'}.ini"
    config.write_text("[mypy]\nshow_traceback = True\n" + "plugins = typedtensor.plugin\n" * job.plugin)
    cache = job.cache / config.stem if job.cache else os.devnull
    command = [sys.executable, "-m", "mypy", f"--config-file={config}", f"--cache-dir={cache}", *job.arguments]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, cwd=job.folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1):
        raise SystemExit(f"mypy failed:\n{text[-6000:]}")
    return Outcome(re.findall(r"(?m)^.+?: (?:error|note): .*$", text), usage.ru_utime + usage.ru_stime)


def run_together(*jobs: Job) -> list[Outcome]:
    """The jobs share one processor, so that all of them meet whatever slows the machine meanwhile.

    On a virtual machine, runs made one after another differ by far more than the plugin costs.
    """
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run_mypy, jobs))

"""Running mypy with and without the plugin, for the benchmarks of the checker."""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Outcome(NamedTuple):
    messages: list[str]
    seconds: float
    """Processor time, which other work on the machine disturbs less than it does the clock."""


def run_mypy(folder: Path, *arguments: str, plugin: bool, cache: Path | None = None) -> Outcome:
    """Check files in a folder. With no `cache`, everything is read afresh."""
    config = folder / f"{'plugin' if plugin else 'bare'}.ini"
    config.write_text("[mypy]\nshow_traceback = True\n" + "plugins = typedtensor.plugin\n" * plugin)
    cache_folder = cache / config.stem if cache else os.devnull
    command = [sys.executable, "-m", "mypy", f"--config-file={config}", f"--cache-dir={cache_folder}", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.returncode not in (0, 1):
        raise SystemExit(f"mypy failed:\n{run.stdout[-3000:]}{run.stderr[-3000:]}")
    messages = re.findall(r"(?m)^.+?:\d+: (?:error|note): .*$", run.stdout)
    return Outcome(messages, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

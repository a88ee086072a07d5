"""The cost of `typedtensor shapes` against `typedtensor check`, on a cold cache and on a warm one.

python benchmarks/command.py                  the programs beside this script
python benchmarks/command.py -p skimage       or any arguments of the two commands
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import duration, print_table

COMMANDS = ("check", "shapes", "shapes --json", "shapes --html")
COLD_ROUNDS, WARM_ROUNDS = 2, 7


def seconds_of(command: str, arguments: list[str], cache: Path) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    line = [sys.executable, "-m", "typedtensor", *command.split(), f"--cache-dir={cache}", "--config-file=", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.returncode not in (0, 1) or "Traceback" in run.stderr:
        raise SystemExit(f"{command} failed:\n{run.stderr[-3000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(commands: tuple[str, ...], arguments: list[str], caches: list[Path], label: str) -> list[list[str]]:
    """One round for each cache folder, in which each command has a folder of its own."""
    rounds = [[seconds_of(command, arguments, cache / command.split()[0]) for command in commands] for cache in caches]
    best = [min(times) for times in zip(*rounds, strict=True)]
    return [
        [label, command, duration(time), f"{time / best[0]:.2f}x"] for command, time in zip(commands, best, strict=True)
    ]


def main() -> None:
    arguments = sys.argv[1:] or [os.path.relpath(Path(__file__).with_name("programs"))]
    with tempfile.TemporaryDirectory() as scratch:
        caches = [Path(scratch, str(number)) for number in range(COLD_ROUNDS)]
        rows = compare(COMMANDS[:2], arguments, caches, "cold")
        rows += compare(COMMANDS, arguments, caches[:1] * WARM_ROUNDS, "warm")
    print_table(("cache", "command", "time", "against check"), rows)


if __name__ == "__main__":
    main()

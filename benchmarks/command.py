"""The time and memory of `typedtensor check` and `typedtensor shapes`, beside Python's own start-up.

python benchmarks/command.py                  one small file, and the programs beside this script
python benchmarks/command.py -p skimage       or any arguments of the two commands
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from processes import run_module
from timing import duration, print_table

ROOT = Path(__file__).parents[1]
DEFAULT_TARGETS = (["examples/first_bug/broken.py"], ["benchmarks/programs"])
COMMANDS = ("check", "shapes", "shapes --json", "shapes --html")
ROUNDS = 5


def rows(folder: Path, arguments: list[str]) -> Iterator[list[str]]:
    """The least processor time of several rounds, which other work on the machine disturbs less than the clock."""
    lines = {"python, doing nothing": ["__hello__"]}
    lines |= {command: ["typedtensor", *command.split(), "--config-file=", *arguments] for command in COMMANDS}
    rounds = [{name: run_module(folder, *line) for name, line in lines.items()} for _ in range(ROUNDS)]
    best = {name: min((runs[name] for runs in rounds), key=lambda run: run.processor_seconds) for name in lines}
    for name, run in best.items():
        ratio = run.processor_seconds / best["check"].processor_seconds
        memory = f"{run.peak_bytes / 1e6:.0f} MB"
        yield [" ".join(arguments), name, duration(run.processor_seconds), f"{ratio:.2f}x", memory]


def main() -> None:
    folder, targets = (Path.cwd(), (sys.argv[1:],)) if sys.argv[1:] else (ROOT, DEFAULT_TARGETS)
    measured = (row for arguments in targets for row in rows(folder, arguments))
    print_table(("code", "command", "processor time", "against check", "memory"), measured)


if __name__ == "__main__":
    main()

"""The time to check one PyTorch model file with its driver from a cold start, beside mypy's and Pyrefly's.

    python -m benchmarks.one_model FOLDER [--pyrefly ENV]

The program is vit-pytorch's vision transformer. FOLDER and ENV are those of `benchmarks.real`, and torch and einops
must be installed, as mypy and Pyrefly read them. No checker has a cache. They take turns, and the best round counts.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.processes import Run, run_module
from benchmarks.real.__main__ import prepare
from benchmarks.real.catalogue import SCRIPT, read_programs
from benchmarks.real.peers import Pyrefly
from benchmarks.timing import duration, print_table

PROGRAM = "torch_einops_vit"
FILES = (SCRIPT, "vit_pytorch/vit.py")
MYPY_FLAGS = ("--config-file=", "--check-untyped-defs", f"--cache-dir={os.devnull}")


def best_runs(checkers: dict[str, Callable[[], Run]], rounds: int) -> dict[str, Run]:
    runs = [{name: check() for name, check in checkers.items()} for _ in range(rounds)]
    return {name: min((turn[name] for turn in runs), key=lambda run: run.processor_seconds) for name in checkers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pyrefly", type=Path, metavar="ENV", help="a virtual environment with Pyrefly and its stubs")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    source = prepare(read_programs()[PROGRAM], options.folder.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, PROGRAM)))
        checkers = {
            "typedtensor check": lambda: run_module(folder, "typedtensor", "check", *FILES),
            "mypy": lambda: run_module(folder, "mypy", *MYPY_FLAGS, *FILES),
        }
        if options.pyrefly:
            checkers["Pyrefly"] = lambda: Pyrefly(options.pyrefly.absolute()).run(folder, *FILES)
        best = best_runs(checkers, options.rounds)
    ours = best["typedtensor check"]
    rows = [
        (
            name,
            duration(run.processor_seconds),
            f"{run.processor_seconds / ours.processor_seconds:.1f}x",
            duration(run.seconds),
            f"{run.peak_bytes / 1e6:.0f} MB",
        )
        for name, run in best.items()
    ]
    print_table(("checker", "processor time", "against typedtensor", "by the clock", "memory"), rows)


if __name__ == "__main__":
    main()

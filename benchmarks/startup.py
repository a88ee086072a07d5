"""What the first use costs, each in fresh processes with cached bytecode, as an installed package has."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import duration, print_table

READY = """
import llvmlite.binding, workloads, typedtensor as tt
small, large = tt.eye(4) + 0.5, tt.eye(6) + 0.5
from typedtensor.runtime.dispatch.operations import CALLS_BEFORE_COMPILING
"""
LOADED = READY + "for _ in range(CALLS_BEFORE_COMPILING): -small\n"
KALMAN = "step, arguments = tt.unroll(workloads.kalman_step), workloads.kalman_arguments(6, 3)\n"

# A title, what is run before the clock starts, what is timed, and how often.
CASES = [
    ("`import typedtensor`", "", "import typedtensor", 1),
    ("the same, and loading every public name", "", "import typedtensor; typedtensor.Tensor", 1),
    ("`import llvmlite.binding`", "", "import llvmlite.binding", 1),
    ("first 4x4 sum in a process", READY, "small + small", 1),
    ("first 4x4 inverse in a process", READY, "tt.linalg.inv(small)", 1),
    ("first 6x6 inverse in a process", READY, "tt.linalg.inv(large)", 1),
    ("slowest call while a process gets its first kernel", READY, "-small", 100),
    ("slowest call while a 4x4 product gets its kernel", LOADED, "tt.matmul(small, small)", 100),
    ("slowest call while a 6x6 inverse gets its kernel", LOADED, "tt.linalg.inv(large)", 100),
    ("slowest call while a process gets its first routine", READY, "small[0]", 600),
    ("slowest call while `stack` gets its routine", LOADED, "tt.stack([small, small])", 600),
    ("first Kalman step in a process", READY + KALMAN, "step(*arguments)", 1),
    ("first Kalman step after other kernels", LOADED + KALMAN, "step(*arguments)", 1),
]


def seconds(setup: str, statement: str, calls: int, environment: dict[str, str]) -> float:
    """The slowest of so many calls, in processor time, and the best of several processes."""
    timer = f"timeit.Timer({statement!r}, timer=time.thread_time, globals=globals())"
    program = f"import numpy, time, timeit\n{setup}\nprint(max({timer}.repeat({calls}, 1)))"
    command = [sys.executable, "-c", program]
    return min(float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parent)) for _ in range(5))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        print_table(
            ["after NumPy's import", "time"], ([title, duration(seconds(*code, environment))] for title, *code in CASES)
        )

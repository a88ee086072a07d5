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
from typedtensor.kernels.operations import CALLS_BEFORE_COMPILING
def warm(operation, *args):
    for _ in range(CALLS_BEFORE_COMPILING - 1):
        operation(*args)
"""
LOADED = READY + "warm(tt.negative, small); tt.negative(small)\n"
KALMAN = "step, arguments = tt.unroll(workloads.kalman_step), workloads.kalman_arguments(6, 3)\n"

# A title, what is run before the clock starts, and what is timed.
CASES = [
    ("`import typedtensor`", "", "import typedtensor"),
    ("the same, and loading every public name", "", "import typedtensor; typedtensor.Tensor"),
    ("`import llvmlite.binding`", "", "import llvmlite.binding"),
    ("first 4x4 sum in a process", READY, "small + small"),
    ("first 4x4 inverse in a process", READY, "tt.linalg.inv(small)"),
    ("first 6x6 inverse in a process", READY, "tt.linalg.inv(large)"),
    ("the call that compiles a process's first kernel", READY + "warm(tt.negative, small)", "tt.negative(small)"),
    ("the call that compiles a 4x4 product", LOADED + "warm(tt.matmul, small, small)", "tt.matmul(small, small)"),
    ("the call that compiles a 6x6 inverse", LOADED + "warm(tt.linalg.inv, large)", "tt.linalg.inv(large)"),
    ("first Kalman step in a process", READY + KALMAN, "step(*arguments)"),
    ("first Kalman step after other kernels", LOADED + KALMAN, "step(*arguments)"),
]


def seconds(setup: str, statement: str, environment: dict[str, str]) -> float:
    """The best of several processes, in processor time."""
    program = f"import numpy, time\n{setup}\nstart = time.thread_time()\n{statement}\nprint(time.thread_time() - start)"
    command = [sys.executable, "-c", program]
    return min(float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parent)) for _ in range(5))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        print_table(
            ["after NumPy's import", "time"], ([title, duration(seconds(*code, environment))] for title, *code in CASES)
        )

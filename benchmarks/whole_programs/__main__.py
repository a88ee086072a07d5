"""Whole programs against NumPy, Numba and JAX, in processor time on one thread. Name programs to run only those.

Every result is compared with NumPy's. A first run is in a new process, and includes all loading and compiling.
"""

import gc
import importlib
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}
sys.path.append(str(Path(__file__).parents[1]))

import numpy as np
from timing import duration, geometric_mean, print_table

PROGRAMS = ["quadrotor", "soft_body", "mapping", "poses", "regimes", "kinetics", "diffusion_imaging"]


def timed(run):
    start = time.process_time()
    result = np.asarray(run())
    return time.process_time() - start, result


def warm_times(runs, expected, rounds=3):
    """The best time of each, after a run that compiles it and checks its result."""
    for run in runs:
        np.testing.assert_allclose(timed(run)[1], expected, rtol=1e-6, atol=1e-7)
    gc.collect()
    gc.freeze()  # Otherwise collections would charge one rival for the objects of the others' compilers.
    return np.min([[timed(run)[0] for run in runs] for _ in range(rounds)], axis=0)


def first_run(name):
    timing = "start = time.process_time(); run(); print(time.process_time() - start)"
    command = [sys.executable, "-Werror", "-c", f"import time; from programs.{name} import run; {timing}"]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))


def cold_times(name, with_numpy, rounds=5):
    """The best times of NumPy and of a first run, which take turns, and NumPy's result."""
    times = []
    for _ in range(rounds):
        numpy, expected = timed(with_numpy)
        times.append((numpy, first_run(name)))
    return *np.min(times, axis=0), expected


def program_rows(names, gains):
    for name in names:
        program, peers = (importlib.import_module(f"{package}.{name}") for package in ("programs", "peers"))
        numpy, first, expected = cold_times(name, peers.with_numpy)
        ours, numba, jax = warm_times([program.run, peers.with_numba, peers.with_jax], expected)
        gains.append([numpy / ours, numba / ours, jax / ours])
        first_cell = f"{duration(first)} ({first / numpy:.2f}x NumPy's)"
        yield [name, duration(ours), *(f"{gain:.1f}x" for gain in gains[-1]), first_cell]
    yield ["geometric mean", "", *(f"{geometric_mean(column):.1f}x" for column in zip(*gains, strict=True)), ""]


def compare_scan():
    from peers import quadrotor_scalars
    from programs import quadrotor, quadrotor_scan

    ours, scalars = warm_times([quadrotor_scan.run, quadrotor_scalars.with_numba], quadrotor.run(), rounds=15)
    print(f"The quadrotor with scan: {duration(ours)}, {ours / scalars:.2f}x the time of Numba written out in scalars")


if __name__ == "__main__":
    import typedtensor as tt

    warnings.simplefilter("error", tt.UnrollWarning)
    chosen = sys.argv[1:] or PROGRAMS
    print_table(["program", "warm", "gain on NumPy", "on Numba", "on JAX", "first run"], program_rows(chosen, []))
    if "quadrotor" in chosen:
        compare_scan()

"""mypy's time with the plugin, as a ratio to bare mypy's, on generated programs.

    python benchmarks/checking.py

The libraries' stubs are in the cache, as they are for a user, and the program is checked afresh each time.
"""

import random
import statistics
import tempfile
from pathlib import Path

from mypy_runs import Job, run_mypy, run_together

LINES = 5_000
REPEATS = 5
HEADERS = {
    "tensor": "import typedtensor as xp\nMatrix = xp.Tensor[tuple[M, N], float]\nVector = xp.Tensor[tuple[N], float]",
    "numpy": (
        "import numpy as xp\nMatrix = xp.ndarray[tuple[M, N], xp.dtype[xp.float64]]\n"
        "Vector = xp.ndarray[tuple[N], xp.dtype[xp.float64]]"
    ),
}
# Each makes an (M, N) matrix from two others, `x` and `y`, with `w` of (N, N) and `v` of (N,).
STEPS = (
    "{x} @ w + {y}",
    "xp.tanh({x} * {k}.5 - {y})",
    "{x} - {y}.mean(axis=0)",
    "{x} / xp.sum({y}, axis=1, keepdims=True)",
    "({x}.T @ {y} @ {x}.T).T",
    "xp.concat([{x}[:{k}], {y}[{k}:]], axis=0)",
    "xp.where({x} > 0, {y}, v)",
    "xp.linalg.solve(w, {x}.T).T",
    "xp.stack([{x}, {y}]).max(axis=0)",
    "{x}.reshape((-1,)).reshape({y}.shape)",
    "xp.sqrt(abs({x})) * v[None, :]",
    "xp.maximum({x}, xp.zeros(({k}, 1, 1)))[0]",
)


def array_program(library: str, lines: int) -> str:
    choices = random.Random(0)
    text = [
        "from typing import TypeVar",
        'M = TypeVar("M", bound=int)',
        'N = TypeVar("N", bound=int)',
        HEADERS[library],
    ]
    for number in range(lines // 10):
        text.append(f"def f{number}(x0: Matrix[M, N], w: Matrix[N, N], v: Vector[N]) -> Matrix[M, N]:")
        for line in range(1, 9):
            x, y = (f"x{choices.randrange(line)}" for _ in range(2))
            text.append(f"    x{line} = " + choices.choice(STEPS).format(x=x, y=y, k=choices.randint(1, 3)))
        text.append(f"    return f{choices.randrange(number + 1)}(x8, w, v)")
    return "\n".join(text)


def plain_program(lines: int) -> str:
    function = """
def f{0}(names: list[str], limit: int) -> dict[str, int]:
    counts: dict[str, int] = {{}}
    for name in sorted(names, key=len):
        key = name.strip().lower()
        if key and counts.get(key, 0) < limit + {0}:
            counts[key] = counts.get(key, 0) + 1
    counts.update(f{1}([word.upper() for word in counts], limit - 1))
    return counts
"""
    return "\n".join(function.format(number, number // 2) for number in range(lines // 10))


def ratio(title: str, *sides: tuple[str, bool]) -> None:
    """Print the median ratio of the times of two sides, each a program and whether the plugin checks it."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        jobs = [
            Job(folder, ("program.py",), plugin, folder)
            for folder, (_, plugin) in zip(map(Path, (one, other)), sides, strict=True)
        ]
        for job in jobs:
            (job.folder / "program.py").write_text("import numpy, typedtensor")
            run_mypy(job)
        times = []
        for repeat in range(REPEATS):
            for job, (source, _) in zip(jobs, sides, strict=True):
                (job.folder / "program.py").write_text(f"{source}\n# {repeat}\n")
            # Sharing a processor slows both, which is fair only if they take about as long.
            ours, peer = run_together(*jobs) if sides[0][0] == sides[1][0] else map(run_mypy, jobs)
            if any("[shape" in message for message in ours.messages):
                raise SystemExit("\n".join(ours.messages[:10]))
            times.append((ours.seconds / peer.seconds, ours.seconds, peer.seconds))
    print("{}: {:.2f}x ({:.2f} s against {:.2f} s)".format(title, *statistics.median_low(times)), flush=True)


def main() -> None:
    tensors, arrays, plain = array_program("tensor", LINES), array_program("numpy", LINES), plain_program(10 * LINES)
    ratio("Tensor, against NumPy under bare mypy", (tensors, True), (arrays, False))
    ratio("Tensor, ten times the lines", (array_program("tensor", 10 * LINES), True), (tensors, True))
    ratio("NumPy, against bare mypy", (arrays, True), (arrays, False))
    ratio("No arrays, against bare mypy", (plain, True), (plain, False))


if __name__ == "__main__":
    main()

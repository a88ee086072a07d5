"""mypy's time with the plugin, as a ratio to bare mypy's, on generated programs.

    python benchmarks/checking.py

The libraries' stubs are in the cache, as they are for a user, and the program is checked afresh each time.
"""

import itertools
import random
import tempfile
from pathlib import Path

from mypy_runs import run_mypy

LINES = 5_000
REPEATS = 3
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


def main() -> None:
    runs = {
        ("NumPy", False): array_program("numpy", LINES),
        ("NumPy", True): array_program("numpy", LINES),
        ("Tensor", True): array_program("tensor", LINES),
        ("Tensor, ten times the lines", True): array_program("tensor", 10 * LINES),
        ("no arrays", False): plain_program(10 * LINES),
        ("no arrays", True): plain_program(10 * LINES),
    }
    seconds = dict.fromkeys(runs, float("inf"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "program.py").write_text("import numpy, typedtensor")
        for plugin in (False, True):
            run_mypy(folder, "program.py", plugin=plugin, cache=folder)
        for repeat, ((name, plugin), source) in itertools.product(range(REPEATS), runs.items()):
            (folder / "program.py").write_text(f"{source}\n# {repeat}\n")
            outcome = run_mypy(folder, "program.py", plugin=plugin, cache=folder)
            if plugin and any("[shape" in message for message in outcome.messages):
                raise SystemExit("\n".join(outcome.messages[:10]))
            seconds[name, plugin] = min(seconds[name, plugin], outcome.seconds)
    for run, peer in (
        (("Tensor", True), ("NumPy", False)),
        (("Tensor, ten times the lines", True), ("Tensor", True)),
        (("NumPy", True), ("NumPy", False)),
        (("no arrays", True), ("no arrays", False)),
    ):
        against = f"{peer[0]} {'with the plugin' if peer[1] else 'under bare mypy'}"
        print(
            f"{run[0]}: {seconds[run]:.2f} s, {seconds[run] / seconds[peer]:.2f}x of {against} ({seconds[peer]:.2f} s)"
        )


if __name__ == "__main__":
    main()

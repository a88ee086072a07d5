"""Single operations on small tensors, against NumPy and PyGLM.

Run with --without-llvmlite for the cost of the plain definitions.
"""

import re
import sys
import timeit
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from pyglm import glm
from timing import best_times, duration, geometric_mean, print_table

import typedtensor as tt

IS_PLAIN = "--without-llvmlite" in sys.argv
SIZES = range(2, 7)

# Ours, NumPy's and PyGLM's spelling. `a` and `b` are matrices, `s` is positive definite, `v` and `w` are vectors.
OPERATIONS = [
    ("v + w", "v + w", "v + w"),
    ("2.0 * v", "2.0 * v", "2.0 * v"),
    ("-v", "-v", "-v"),
    ("a + b", "a + b", "a + b"),
    ("a * b", "a * b", "glm.matrixCompMult(a, b)"),
    ("a / 3.0", "a / 3.0", "a / 3.0"),
    ("a @ b", "a.dot(b)", "a * b"),
    ("a @ v", "a.dot(v)", "a * v"),
    ("a.T", "a.T", "glm.transpose(a)"),
    ("a.sum()", "a.sum()", None),
    ("a.mean(axis=0)", "a.mean(axis=0)", None),
    ("v.max()", "v.max()", "glm.max(v)"),
    ("la.dot(v, w)", "v.dot(w)", "glm.dot(v, w)"),
    ("la.cross(v, w)", "la.cross(v, w)", "glm.cross(v, w)"),
    ("la.norm(v)", "la.norm(v)", "glm.length(v)"),
    ("la.normalize(v)", "v / la.norm(v)", "glm.normalize(v)"),
    ("la.det(a)", "la.det(a)", "glm.determinant(a)"),
    ("la.inv(a)", "la.inv(a)", "glm.inverse(a)"),
    ("la.solve(a, v)", "la.solve(a, v)", None),
    ("la.cholesky(s)", "la.cholesky(s)", None),
]


def operands(size: int, dtype: type) -> dict[str, Any]:
    """The same values for each library, under the prefixes `t_`, `n_` and `g_`."""
    rng = np.random.default_rng(size)
    a, b, (v, w) = *rng.normal(size=(2, size, size)), rng.normal(size=(2, size))
    arrays = {"a": a, "b": b, "s": a @ a.T + np.eye(size), "v": v, "w": w}
    names = {"t_la": tt.linalg, "n_la": np.linalg, "glm": glm}
    for name, array in arrays.items():
        names[f"n_{name}"] = array = array.astype(dtype)
        names[f"t_{name}"] = tt.tensor(array)
        if size <= 4:
            kind = f"{'d' * (dtype is np.float64)}{'mat' if array.ndim == 2 else 'vec'}{size}"
            names[f"g_{name}"] = getattr(glm, kind)(array)
    return names


def prefixed(statement: str, prefix: str) -> str:
    return re.sub(r"\b(la|[absvw])\b", prefix + r"_\1", statement)


def operation_rows(dtype: type, ratios: list[float], overheads: list[float]) -> Iterator[list[str]]:
    operands_by_size = {size: operands(size, dtype) for size in SIZES}
    for ours, numpy, pyglm in OPERATIONS:
        times = defaultdict(list)
        for size in [3] if "cross" in ours else SIZES:
            # The cost of the plain definitions is counted from the call that they make, not NumPy's quickest.
            rivals = [prefixed(ours, "t"), prefixed(ours if IS_PLAIN and "@" in ours else numpy, "n")]
            rivals += [prefixed(pyglm, "g")] if pyglm and size <= 4 else []
            timeit.timeit(rivals[0], globals=operands_by_size[size], number=100)  # until it has its kernel
            for rival, time in enumerate(
                best_times(*rivals, names=operands_by_size[size], rounds=30, seconds_per_round=0.001)
            ):
                times[rival].append(time)
        gains = [theirs / own for own, theirs in zip(times[0], times[1], strict=True)]
        ratios += gains
        overheads += [own - theirs for own, theirs in zip(times[0], times[1], strict=True)]
        means = [duration(geometric_mean(times[rival])) if times[rival] else "-" for rival in range(3)]
        yield [f"`{ours}`", *means, f"{geometric_mean(gains):.1f}x", f"{min(gains):.1f}x"]


if __name__ == "__main__":
    if IS_PLAIN:
        sys.modules["llvmlite"] = None  # `typedtensor` looks for it on first use
    for dtype in (np.float64, np.float32):
        ratios, overheads = [], []
        header = [f"{dtype.__name__}, sizes 2 to 6", "typedtensor", "NumPy", "PyGLM (2 to 4)", "gain on NumPy", "least"]
        print_table(header, operation_rows(dtype, ratios, overheads))
        print(f"Geometric mean {geometric_mean(ratios):.1f}x NumPy, least {min(ratios):.2f}x", end="; ")
        print(f"at worst {max(overheads) * 1e9:+.0f} ns on NumPy's time.\n")

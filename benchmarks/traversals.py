"""The four founding traversals against the fastest NumPy idiom that gives the same Python result.

A fresh tensor has not been traversed before; a reused one has. `--crossover` compares kernels with loops instead.
"""

import functools
import operator
import sys
import time

import numpy as np
from timing import best_times, duration, geometric_mean, print_table

import typedtensor as tt
from typedtensor.runtime.tensors import traversal_kernels as traversals

FOLDR_LOOP = "z = 0.0\nfor item in reversed(x.ravel().tolist()): z = sub(item, z)"
FOLD_MAP_LOOP = "z = 0.0\nfor item in reversed(x.ravel().tolist()): z = add(abs(item), z)"
OPERATIONS = {
    "zip": ("a.zip(b)", ["tuple(zip(x.ravel().tolist(), y.ravel().tolist()))"]),
    "foldr": ("a.foldr(sub, 0.0)", [FOLDR_LOOP, "reduce(lambda z, item: sub(item, z), x.ravel()[::-1].tolist(), 0.0)"]),
    "fold_map": (
        "a.fold_map(abs, total)",
        [FOLD_MAP_LOOP, "reduce(lambda z, item: add(item, z), map(abs, x.ravel()[::-1].tolist()), 0.0)"],
    ),
    "subtensor_elems": ("a.subtensor_elems(0)", ["tuple(x[0].ravel().tolist())"]),
}


def compare(shape, rounds):
    x, y = np.random.default_rng(0).normal(size=(2, *shape))
    names = {"x": x, "y": y, "a": tt.tensor(x), "b": tt.tensor(y), "reduce": functools.reduce}
    names |= {"sub": operator.sub, "add": operator.add, "total": tt.Monoid(0.0, operator.add)}
    rows, gains = [], []
    for name, (ours, idioms) in OPERATIONS.items():
        forgetting = f"a._items = b._items = None\n{ours}"
        fresh, reused, *peers = best_times(forgetting, ours, *idioms, names=names, rounds=rounds)
        gains.append((min(peers) / fresh, min(peers) / reused))
        rows.append([name, duration(min(peers)), duration(fresh), duration(reused), *(f"{g:.2f}x" for g in gains[-1])])
    rows.append(["geometric mean", "", "", "", *(f"{geometric_mean(each):.2f}x" for each in zip(*gains, strict=True))])
    print_table([shape, "NumPy", "fresh", "reused", "speed-up, fresh", "speed-up, reused"], rows)


def crossover_row(size):
    fold, names = traversals.FOLDR, {"xs": [0.5] * size, "f": operator.sub}
    start = time.perf_counter()
    names |= {"kernel": traversals.compile_kernel(fold.source(size)), "loop": fold.loop}
    compiling = time.perf_counter() - start
    kernel, loop = best_times("kernel(xs, f, 0.0)", "loop(xs, f, 0.0)", names=names)
    repaid = f"{compiling / (loop - kernel):,.0f}" if loop > kernel else "never"
    return size, f"{loop / kernel:.2f}x", duration(compiling), repaid


if __name__ == "__main__":
    if "--crossover" in sys.argv:
        header = ["foldr, elements", "speed-up over the loop", "compiling", "calls that repay it"]
        print_table(header, map(crossover_row, [4, 8, 16, 32, 64, 128, 256, 512, 1024]))
    else:
        compare((2, 3, 4), rounds=100)
        compare((2, 500, 1000), rounds=7)

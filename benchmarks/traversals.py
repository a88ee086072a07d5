"""The four founding traversals, on tensors that are each used once, against NumPy's fastest idiom for the same result.

Run with --without-llvmlite for the Python definitions.
"""

import functools
import operator
import sys

import numpy as np
from fresh import best_fresh_times
from timing import duration, geometric_mean, print_table

import typedtensor as tt

OPERATIONS = {
    "zip": ("a.zip(b)", ["tuple(zip(a.ravel().tolist(), b.ravel().tolist()))"]),
    "foldr": (
        "a.foldr(sub, 0.0)",
        [
            "z = 0.0\nfor x in reversed(a.ravel().tolist()): z = sub(x, z)",
            "z = 0.0\nfor x in reversed(a.ravel().data): z = sub(x, z)",
            "reduce(lambda z, x: sub(x, z), a.ravel()[::-1].tolist(), 0.0)",
        ],
    ),
    "fold_map": (
        "a.fold_map(size, total)",
        [
            "z = 0.0\nfor x in reversed(a.ravel().tolist()): z = add(size(x), z)",
            "z = 0.0\nfor x in reversed(a.ravel().data): z = add(size(x), z)",
            "reduce(lambda z, x: add(x, z), map(size, a.ravel()[::-1].tolist()), 0.0)",
        ],
    ),
    "subtensor_elems": ("a.subtensor_elems(0)", ["tuple(a[0].ravel().tolist())"]),
}
CALLBACKS = {
    "built-in functions": {"sub": operator.sub, "add": operator.add, "size": abs},
    "lambdas": {"sub": lambda x, z: x - z, "add": lambda x, z: x + z, "size": lambda x: x * x},
}


def compare(shape, callbacks, count, rounds):
    data = np.random.default_rng(0).normal(size=(count, 2, *shape))
    names = CALLBACKS[callbacks] | {"reduce": functools.reduce, "total": tt.Monoid(0.0, CALLBACKS[callbacks]["add"])}

    def fresh(make):
        return lambda: [(make(a), make(b)) for a, b in data]

    rows, gains = [], []
    for name, (ours, idioms) in OPERATIONS.items():
        rivals = [(ours, fresh(tt.tensor)), *((idiom, fresh(np.array)) for idiom in idioms)]
        own, *peers = best_fresh_times(rivals, names, rounds)
        gains.append(min(peers) / own)
        rows.append([name, duration(own), duration(min(peers)), f"{gains[-1]:.2f}x"])
    rows.append(["geometric mean", "", "", f"{geometric_mean(gains):.2f}x"])
    print_table([f"{shape}, {callbacks}", "typedtensor", "NumPy", "gain"], rows)


if __name__ == "__main__":
    if "--without-llvmlite" in sys.argv:
        sys.modules["llvmlite"] = None  # `typedtensor` looks for it on first use
    for callbacks in CALLBACKS:
        compare((2, 3, 4), callbacks, count=1000, rounds=40)
        compare((2, 500, 1000), callbacks, count=1, rounds=5)

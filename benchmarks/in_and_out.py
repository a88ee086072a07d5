"""Making, indexing, joining and converting 4x4 tensors that are each used once, against the same with ndarrays.

Run with --without-llvmlite for the Python definitions.
"""

import sys

import numpy as np
from fresh import best_fresh_times
from timing import duration, geometric_mean, print_table

import typedtensor as tt

# Ours and NumPy's. `a` and `b` are tensors or arrays.
OPERATIONS = {
    "From nested lists": ("tt.tensor(rows)", "np.array(rows)"),
    "From an ndarray": ("tt.tensor(array)", "array.copy()"),
    "An element": ("a[1, 2]", "a[1, 2]"),
    "A row": ("a[1]", "a[1]"),
    "A slice": ("a[:3, 1:]", "a[:3, 1:]"),
    "`stack`": ("tt.stack([a, b])", "np.array([a, b])"),
    "To a list": ("a.tolist()", "a.tolist()"),
    "To a new ndarray": ("np.array(a)", "np.array(a)"),
    "To a view": ("a.numpy()", "a.view()"),
    "To a view, by NumPy's protocol": ("np.asarray(a)", "a.view()"),
}
FURTHER = {
    "To a view, against NumPy's quickest conversion of another class": ("np.asarray(a)", "np.asarray(memory)"),
    "From three numbers": ("tt.tensor([1.0, 0, 2.5])", "np.array([1.0, 0, 2.5])"),
    "From nested lists, checked against a type": ("Matrix(rows)", "np.array(rows)"),
    "`zeros`": ("tt.zeros((4, 4))", "np.zeros((4, 4))"),
    "`reshape`": ("a.reshape(2, 8)", "a.reshape(2, 8)"),
    "`concat`": ("tt.concat([a, b])", "np.concatenate([a, b])"),
    "Unpacking the rows": ("p, q, r, s = a", "p, q, r, s = a"),
    "A changed copy": ("a.at[1, 2].set(0.5)", "c = a.copy()\nc[1, 2] = 0.5"),
}


def rows_of(operations, gains):
    data = np.random.default_rng(0).normal(size=(2000, 2, 4, 4))
    names = {"tt": tt, "np": np, "array": data[0, 0].copy(), "rows": data[0, 0].tolist()}
    names["memory"] = memoryview(names["array"])
    names["Matrix"] = tt.Matrix[tt.L[4], tt.L[4], float]
    for title, statements in operations.items():
        makers = [lambda make=make: [(make(a), make(b)) for a, b in data] for make in (tt.tensor, np.array)]
        ours, numpy = best_fresh_times(list(zip(statements, makers, strict=True)), names, rounds=30)
        gains.append(numpy / ours)
        yield [title, f"`{statements[0]}`", duration(ours), duration(numpy), f"{gains[-1]:.2f}x"]


if __name__ == "__main__":
    if "--without-llvmlite" in sys.argv:
        sys.modules["llvmlite"] = None  # `typedtensor` looks for it on first use
    for operations in (OPERATIONS, FURTHER):
        gains = []
        print_table(["4x4 float64", "", "typedtensor", "NumPy", "gain"], rows_of(operations, gains))
        print(f"Geometric mean {geometric_mean(gains):.2f}x, least {min(gains):.2f}x\n")

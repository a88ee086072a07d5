"""Tensor operations against NumPy at a million elements: time, and peak memory. `--small` times 4x4 ones instead."""

import sys
import tracemalloc

import numpy as np
from timing import best_times, duration, geometric_mean, print_table

import typedtensor as tt

# Each is NumPy's statement too, with np for tt, unless that follows "=>".
STATEMENTS = """
a + b; a * 2.0; 2.0 - a; a / b; a ** 2; -a; abs(a); a < b; a @ b; a @ v; a.T; a.mT; a[1]; a[1, 2]; a[1:, ::2]; a[mask]
tt.exp(a); tt.tanh(a); tt.maximum(a, b); tt.where(mask, a, b); a.clip(0.0, 1.0); a.round(1); tt.isclose(a, b)
a.sum(); a.sum(axis=0); a.max(axis=1); a.mean(axis=0); a.std(); a.argmax(); a.argmin(axis=1); mask.any()
tt.count_nonzero(mask); tt.nonzero(mask); tt.cumulative_sum(a, axis=1); tt.diff(a); tt.sort(a); tt.unique_values(v)
tt.argsort(a) => np.argsort(a, stable=True); a.reshape(-1); a.T.reshape(-1); a.flatten() => a.ravel(); a.transpose()
tt.expand_dims(a, axis=0); tt.broadcast_to(v, a.shape); tt.flip(a); tt.roll(a, 1); tt.tile(v, (len(v), 1)); a.repeat(2)
tt.concat([a, b]); tt.stack([a, b]); tt.block([[a, b]]); a.take(order, axis=0); tt.tril(a); tt.diag(v)
a.append(v) => np.concatenate([a, v[None]]); a.remove(1) => np.delete(a, 1, 0); a.astype(np.float32); a.tolist()
a.at[0].set(v) => (c := a.copy()).__setitem__(0, v); a.equals(b) => np.array_equal(a, b); np.asarray(a)
tt.tensor(array) => np.array(array); tt.tensor(lists) => np.array(lists); tt.zeros(a.shape); tt.ones(a.shape)
Floats(array) => np.array(array); Floats(integers) => np.array(integers, float); tt.full(a.shape, 2.0); tt.eye(len(v))
Floats(integers) => integers.astype(float, casting="same_value")
tt.zeros_like(a); tt.arange(a.size); tt.linspace(0, 1, a.size); tt.einsum("ij,ij->i", a, b); tt.vecdot(a, b)
tt.linalg.outer(v, v); tt.linalg.trace(a); tt.linalg.norm(a); tt.linalg.norm(a, axis=1); tt.linalg.slogdet(a)
tt.linalg.det(stack); tt.linalg.inv(stack); tt.linalg.solve(a, v); tt.linalg.cholesky(positive); tt.linalg.qr(a)
tt.linalg.cross(points, points); tt.linalg.normalize(long) => long / np.linalg.norm(long)
tt.linalg.dot(long, long) => long.dot(long); tt.linalg.from_homogeneous(points) => points[:, :-1] / points[:, -1:]
"""


def operands(side):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, side, side))
    arrays = {"a": a, "b": b, "v": b[0].copy(), "mask": a > 0, "order": random.permutation(side), "long": a.ravel()}
    arrays |= {
        "positive": a @ a.T + np.eye(side),
        "stack": a.reshape(-1, 4, 4),
        "points": a.reshape(-1, 4)[:, :3].copy(),
    }
    shared = {"np": np, "array": a, "lists": a.tolist(), "integers": (a * 100).astype(int)}
    tensors = {name: tt.tensor(array) for name, array in arrays.items()}
    # Both sides read the same memory, as its alignment alone moves times by more than the margin looked for.
    arrays = {name: tensor._array for name, tensor in tensors.items()}
    return shared | tensors | {"tt": tt, "Floats": tt.Matrix[int, int, float]}, shared | arrays | {"tt": np}


def statements():
    for statement in STATEMENTS.strip().replace("\n", "; ").split("; "):
        ours, _, theirs = statement.partition(" => ")
        yield ours, theirs or ours


def peak_memory(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(small):
    tensors, arrays = operands(4 if small else 1000)
    rows, ratios = [], []
    for ours, theirs in statements():
        rivals = eval(f"lambda: {ours}", tensors), eval(f"lambda: {theirs}", arrays)
        own, peer = best_times(*rivals, rounds=50, seconds_per_round=0.002)
        extra = (peak_memory(rivals[0]) - peak_memory(rivals[1])) / 1e6
        rows.append(
            [
                f"`{ours}`" + f" against `{theirs}`" * (theirs != ours),
                duration(peer),
                f"{own / peer:.2f}x",
                f"{(own - peer) * 1e6:+.2f}",
                f"{extra:+.1f}",
            ]
        )
        # A view takes no longer at a million elements than at one, so its ratio says nothing of size.
        ratios += [own / peer] * (small or peer > 20e-6)
    print_table(["operation", "NumPy", "time, over NumPy's", "extra µs", "extra MB"], rows)
    print(f"Geometric mean of {len(ratios)} ratios: {geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main("--small" in sys.argv)

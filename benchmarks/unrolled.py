"""Functions under `@tt.unroll`, against the same source in NumPy and Numba, and against PyGLM."""

import time
import types
from collections.abc import Iterator

import numba
import numpy as np
import workloads
from pyglm import glm
from timing import best_times, duration, print_table

import typedtensor as tt


def glm_chain(a, b, c, v):
    return glm.inverse(a * b * c) * v + v


def glm_quaternion_update(q, rate, dt):
    speed = glm.length(rate)
    return glm.normalize(q * glm.angleAxis(speed * dt, rate / speed))


def cases():
    """A title, the function, its arguments, and PyGLM's function and arguments if it can express them."""
    for size in (4, 3, 5):
        *matrices, vector = arguments = workloads.chain_arguments(size)
        peer = None
        if size <= 4:
            peer = glm_chain, (*map(getattr(glm, f"dmat{size}"), matrices), getattr(glm, f"dvec{size}")(vector))
        yield f"transform chain, {size}x{size}", workloads.transform_chain, arguments, peer
    for states, measured in ((6, 3), (4, 2), (9, 4)):
        yield f"Kalman step, {states} states", workloads.kalman_step, workloads.kalman_arguments(states, measured), None
    q, rate, dt = arguments = workloads.quaternion_arguments()
    peer = glm_quaternion_update, (glm.dquat(*q), glm.dvec3(rate), dt)
    yield "quaternion update", workloads.quaternion_update, arguments, peer


def on_tensors(function):
    """The same source with `tt` in place of `np`."""
    return types.FunctionType(function.__code__, function.__globals__ | {"np": tt})


def function_rows() -> Iterator[list[str]]:
    for title, function, arguments, peer in cases():
        tensors = [tt.tensor(value) if isinstance(value, np.ndarray) else value for value in arguments]
        calls = [(tt.unroll(on_tensors(function)), tensors), (tt.unroll(function), arguments), (function, arguments)]
        calls += [(numba.njit(function), arguments), *([peer] if peer else [])]
        names, statements = {}, []
        for index, (rival, values) in enumerate(calls):
            np.testing.assert_allclose(np.hstack(flat(rival(*values))), np.hstack(flat(function(*arguments))), 1e-8)
            given = {f"x{index}_{position}": value for position, value in enumerate(values)}
            names |= {f"f{index}": rival, **given}
            statements.append(f"f{index}({', '.join(given)})")
        on_tensor, on_array, *others = best_times(*statements, names=names, rounds=60, clock=time.process_time)
        gains = [f"{duration(other)} ({other / on_tensor:.1f}x, {other / on_array:.1f}x)" for other in others]
        yield [title, duration(on_tensor), duration(on_array), *gains, *["-"] * (not peer)]


def flat(result):
    parts = result if isinstance(result, tuple) else (result,)
    return [np.ravel(list(part)) for part in parts]


def batch_rows() -> Iterator[list[str]]:
    inverse = tt.unroll(lambda matrix: np.linalg.inv(matrix))
    for size in (4, 2, 3, 6):
        matrices = np.random.default_rng(size).normal(size=(100_000, size, size))
        names = {"inverse": inverse, "matrices": matrices, "np": np}
        statements = "inverse.batched(matrices)", "np.linalg.inv(matrices)"
        ours, numpy = best_times(*statements, names=names, clock=time.process_time)
        yield [f"{size}x{size}", duration(ours), duration(numpy), f"{numpy / ours:.1f}x"]


if __name__ == "__main__":
    print("In brackets: how many times as long as on tensors, and as on ndarrays.\n")
    print_table(["function", "on tensors", "on ndarrays", "NumPy", "Numba", "PyGLM"], function_rows())
    print_table(["100,000 inverses", "batched", "NumPy", "gain"], batch_rows())

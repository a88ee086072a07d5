"""A function's later kernels are compiled in a hurry, and again when they are used much."""

import numpy as np

import typedtensor as tt
from tests.compiler.comparing import assert_same, needs_llvmlite

pytestmark = needs_llvmlite


def step(matrix, vector):
    solved = np.linalg.solve(matrix @ matrix.T + np.eye(len(vector)), np.sin(vector))
    return solved / np.linalg.norm(solved) if vector[0] > 0 else np.maximum(solved, -0.0)


def grown(sizes):
    unrolled, rng = tt.unroll(step), np.random.default_rng(0)
    calls = [(rng.normal(size=(size, size)), rng.normal(size=size)) for size in sizes]
    return unrolled, calls, [unrolled(*call) for call in calls]


def test_the_bits_do_not_change():
    unrolled, calls, firsts = grown(range(2, 7))
    assert [kernel.is_provisional for kernel in unrolled.compiled] == [False, False, True, True, True]
    for _ in range(300):
        assert [unrolled(*call).tobytes() for call in calls] == [first.tobytes() for first in firsts]
    assert [kernel.is_provisional for kernel in unrolled.compiled] == [False] * 5
    for call, first in zip(calls, firsts, strict=True):
        assert_same(first, step(*call))


def test_a_batch_does_not_run_provisional_code():
    unrolled, calls, firsts = grown((2, 3, 4))
    stacked = unrolled.batched(*(np.stack([array] * 9) for array in calls[-1]))
    assert stacked.tobytes() == firsts[-1].tobytes() * 9
    assert not unrolled.compiled[-1].is_provisional


def test_provisional_code_serves_on_if_no_more_can_be_linked(monkeypatch):
    from typedtensor.compiler.native import jit, kernel

    def refuse(*args, **kwargs):
        raise jit.LinkError("cannot make executable memory")

    unrolled, calls, firsts = grown((2, 3, 4))
    monkeypatch.setattr(kernel, "Library", refuse)
    assert {unrolled(*calls[-1]).tobytes() for _ in range(500)} == {firsts[-1].tobytes()}
    assert unrolled.compiled[-1].is_provisional

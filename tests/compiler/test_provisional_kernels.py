"""A function's later kernels play a tape, and are compiled only when they are used much."""

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler import generating
from tests.compiler.comparing import assert_same, needs_llvmlite
from typedtensor.compiler import specialising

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
    assert [kernel.is_provisional for kernel in unrolled.compiled] == [False, True, True, True, True]
    for _ in range(900):
        assert [unrolled(*call).tobytes() for call in calls] == [first.tobytes() for first in firsts]
    assert [kernel.is_provisional for kernel in unrolled.compiled] == [False] * 5
    for call, first in zip(calls, firsts, strict=True):
        assert_same(first, step(*call))


def rich_step(matrix, picks, flags, scale):
    square = matrix @ matrix.T + np.eye(len(matrix))
    moved = square.T[picks] - 2.0
    if scale > 0:
        moved = moved @ np.linalg.solve(square, matrix)
    narrow = matrix[:, ::-1].astype(np.float32) * np.float32(0.1)
    return moved, narrow, narrow.T, (picks * 3).astype(np.int16), flags[::-1] & (matrix[0, :3] > 0), square.trace()


@pytest.mark.parametrize("size", [3, 12, 40])
def test_a_tape_has_the_bits_of_machine_code(size):
    rng, played, compiled = np.random.default_rng(size), tt.unroll(rich_step), tt.unroll(rich_step)
    played(np.eye(4), np.array([0]), np.ones(3, bool), 1.0)
    for scale in (1.0, -1.0):
        call = rng.normal(size=(size, size)).T, rng.integers(size, size=5, dtype=np.int32), rng.random(3) > 0.5, scale
        assert_same(played.specialiser().kernel_for(call, {}).run(call, {}), compiled(*call), tolerance=0)
    assert (played.compiled[1].is_provisional, compiled.compiled[0].is_provisional) == (True, False)


def test_generated_bodies_on_tapes(monkeypatch):
    from typedtensor.compiler.native.provisional import Provisional

    def always(specialiser):
        return specialiser._table() and Provisional(1000, specialiser._table().shared_code)

    monkeypatch.setattr(specialising.Specialiser, "_provisional", always)
    assert [generating.compare(seed) for seed in range(100, 130)].count("compiled") >= 25


def test_a_tape_leaves_errors_to_numpy():
    unrolled = tt.unroll(lambda v, index: 1 / v[index])
    assert [unrolled(np.full(size, 2.0), 1) for size in (2, 3)] == [0.5, 0.5]
    assert unrolled(np.full(3, np.inf), 1) == 0
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert unrolled(np.zeros(3), 1) == np.inf
    with pytest.raises(IndexError):
        unrolled(np.ones(3), 3)


def test_shapes_share_code_and_keep_their_own_sizes():
    unrolled = tt.unroll(lambda a: (a * 2, a.sum()))
    tensors = [tt.tensor(np.arange(2.0 * size).reshape(2, size)) for size in range(1, 9)]
    for tensor in tensors * 2:
        assert_same(unrolled(tensor), (tensor * 2, tensor.sum()), tolerance=0)
    assert len(unrolled.compiled) == 8
    assert len(unrolled.table.shared_code) == 1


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
    assert {unrolled(*calls[-1]).tobytes() for _ in range(1000)} == {firsts[-1].tobytes()}
    assert unrolled.compiled[-1].is_provisional

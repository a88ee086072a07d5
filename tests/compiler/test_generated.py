"""A few of the generated bodies, and the net that catches what they do not."""

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler import generating
from tests.compiler.comparing import assert_same, expect_cliff, needs_llvmlite
from typedtensor.compiler.tracing.numpy_calls import LOWERINGS

pytestmark = needs_llvmlite


def test_generated_bodies_agree_with_their_plain_selves():
    assert [generating.compare(seed) for seed in range(40)].count("compiled") >= 33


@pytest.mark.parametrize(
    ("wrong", "message"),
    [(lambda x: x * (1 + 1e-9), "other values"), (lambda x: x.astype(np.float32), "other classes, shapes or dtypes")],
)
def test_a_wrong_kernel_is_replaced_by_the_plain_function(wrong, message, monkeypatch):
    monkeypatch.setitem(LOWERINGS, np.positive, wrong)
    unrolled, v = tt.unroll(lambda v: {"same": +v}), np.array([1.0, 2.0])
    with expect_cliff(f"its kernel gives {message} than it does. This is a fault of typedtensor"):
        assert_same([unrolled(v), unrolled(v), unrolled.batched(v[None])], [{"same": v}] * 2 + [{"same": v[None]}], 0)


def test_ill_conditioning_is_not_taken_for_a_fault():
    rng = np.random.default_rng(0)
    functions = [
        lambda m: np.linalg.solve(m, m[0]),
        lambda m: (m * 1e8).sum() - (m.T * 1e8)[::-1].cumsum()[-1],
        lambda m: 1.0 if m.sum() == m.ravel().cumsum()[-1] else None,
        lambda m: np.linalg.eigh(m @ m.T + np.eye(4)),
        lambda m: np.linalg.svd(m),
    ]
    for function in functions * 2:
        left, right = np.linalg.qr(rng.normal(size=(2, 4, 4))).Q
        (unrolled := tt.unroll(function))(left * np.logspace(0, -10, 4) @ right)
        assert unrolled.compiled[0].plan.program
